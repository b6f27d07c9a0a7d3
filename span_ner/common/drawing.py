"""Text with its entities as boxes within boxes. Plain HTML and CSS, with no script."""

from __future__ import annotations

import html
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from span_ner.document import Entity, Offsets

NOTEBOOK_CHARACTERS = 20_000
_HUES = (255, 150, 60, 305, 200, 350, 98)  # OKLCH; red is kept for errors
_GOLDEN_ANGLE = 137.5
_TALLEST_BOX = 6
_OPENING = 1_000  # the characters of a text in which an excerpt looks for its first letter
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}
# Control characters and lone surrogates, which HTML cannot hold.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff]")
_WHITE_SPACE = re.compile(r"(\s+)")


def entity_styles() -> str:
    """The CSS that a page needs, once, to show what `draw_entities` gives."""
    return files("span_ner.common").joinpath("entities.css").read_text(encoding="utf-8")


def label_hues(labels: Iterable[str]) -> dict[str, int]:
    """A hue for each label. Among a few labels, each keeps its own unless two clash."""
    names = sorted(set(labels))
    if len(names) > len(_HUES):
        return {name: round(index * _GOLDEN_ANGLE) % 360 for index, name in enumerate(names)}
    hues: dict[str, int] = {}
    for name in names:
        first = zlib.crc32(name.encode(errors="replace")) % len(_HUES)
        hues[name] = next(hue for hue in _HUES[first:] + _HUES if hue not in hues.values())
    return hues


def draw_for_notebook(
    text: str, entities: Sequence[Entity], limit: int = NOTEBOOK_CHARACTERS
) -> str:
    """Draw a text with its styles. It says so if it stops at `limit`."""
    drawing = draw_entities(text, entities, window=(0, min(limit, len(text))))
    if limit < len(text):
        shown = sum(entity.start < limit for entity in entities)
        drawing += (
            f"<p><em>The first {limit:,} of {len(text):,} characters, "
            f"with {shown:,} of {len(entities):,} entities.</em></p>"
        )
    return f"<style>{entity_styles()}</style>{drawing}"


def draw_entities(
    text: str,
    entities: Sequence[Entity],
    hues: Mapping[str, int] | None = None,
    verdicts: Sequence[str] | None = None,
    window: Offsets | None = None,
) -> str:
    """Draw a text with its entities, as an HTML fragment in which text and labels are escaped.

    `hues` comes from `label_hues`. `verdicts` holds `correct` or an error class for each entity.
    `window` is the part of the text to draw. An entity that crosses its edge, or the end of
    another entity, is drawn with open edges. The whole text runs as its first letter does.
    """
    hues = hues or label_hues(entity.label for entity in entities)
    start, end = window or (0, len(text))
    boxes = [
        _Box(
            entity,
            max(entity.start, start),
            min(entity.end, end),
            hues[entity.label],
            verdicts[index] if verdicts else None,
            _first_direction(text[entity.start : entity.end]),
        )
        for index, entity in enumerate(entities)
        if entity.start < end and start < entity.end
    ]
    boxes.sort(key=lambda box: (box.start, -box.end))
    lines = "".join(
        f'<div class="ner-line">{_draw_line(text, *line)}</div>'
        for line in _lines(text, start, end, boxes)
    )
    direction = _first_direction(text[: min(start, _OPENING)]) or "auto"
    return f'<div class="ner-text" dir="{direction}">{lines}</div>'


@dataclass
class _Box:
    """A piece of an entity, which is all of it unless it is cut."""

    entity: Entity
    start: int
    end: int
    hue: int
    verdict: str | None
    direction: str | None
    height: int = 0  # levels of boxes inside this piece
    slot: int = 0  # the index of its opening tag, written once its height is known


def _first_direction(text: str) -> str | None:
    """The rule of `dir="auto"`, for where that attribute cannot serve.

    An excerpt lacks its text's first letter. On an entity, the attribute would hide the entity's
    letters from the rule for the whole text.
    """
    return next(filter(None, map(_DIRECTIONS.get, map(unicodedata.bidirectional, text))), None)


def _lines(
    text: str, start: int, stop: int, boxes: list[_Box]
) -> Iterator[tuple[int, int, list[_Box]]]:
    """Split at the line breaks that no entity covers."""
    first = after = reach = 0
    for end in [*(start + match.start() for match in re.finditer("\n", text[start:stop])), stop]:
        while after < len(boxes) and boxes[after].start <= end:
            reach = max(reach, boxes[after].end)
            after += 1
        if reach <= end:
            yield start, end, boxes[first:after]
            start, first = end + 1, after


def _draw_line(text: str, start: int, end: int, boxes: list[_Box]) -> str:
    parts: list[str] = []
    stack: list[_Box] = []
    waiting = boxes[::-1]
    edges = {edge for box in boxes for edge in (box.start, box.end)}
    for edge in sorted(edges | {end}):
        parts.append(_draw_text(text[start:edge]))
        start = edge
        opening = []
        while any(box.end == edge for box in stack):
            box = stack.pop()
            goes_on = box.end > edge
            parts[box.slot] = _opening_tag(box, is_cut=box.entity.end > edge)
            parts.append("</span>" if goes_on else f"{_label(box)}</span>")
            if stack:
                stack[-1].height = max(stack[-1].height, box.height + 1)
            if goes_on:
                opening.append(replace(box, start=edge, height=0))
        while waiting and waiting[-1].start == edge:
            opening.append(waiting.pop())
        for box in sorted(opening, key=lambda box: -box.end):
            box.slot = len(parts)
            parts.append("")
            stack.append(box)
    return "".join(parts)


def _draw_text(text: str) -> str:
    """Escape text, and mark each line break with its indent. Only an entity can hold one."""
    if "\n" not in text:
        return _escape(text)
    return "".join(
        f'<span class="ner-break">{_escape(part)}</span>' if "\n" in part else _escape(part)
        for part in _WHITE_SPACE.split(text)
    )


def _opening_tag(box: _Box, is_cut: bool) -> str:
    entity = box.entity
    classes = "ner-entity" + " ner-cut" * is_cut + " ner-resumed" * (box.start > entity.start)
    style = f"--hue:{box.hue};--height:{min(box.height, _TALLEST_BOX)}"
    style += f";direction:{box.direction}" if box.direction else ""
    label = _escape(entity.label)
    title = label if entity.score is None else f"{label}, score {entity.score:.2f}"
    verdict = f' data-verdict="{_escape(box.verdict)}"' if box.verdict else ""
    return f'<span class="{classes}" style="{style}" title="{title}" data-label="{label}"{verdict}>'


def _label(box: _Box) -> str:
    """In `bdi`, so that a label's letters do not decide the text's direction."""
    score = box.entity.score
    shown = "" if score is None else f' <span class="ner-score">{score:.2f}</span>'
    label = f'<small class="ner-label"><bdi>{_escape(box.entity.label)}{shown}</bdi></small>'
    if box.verdict and box.verdict != "correct":
        error = _escape(box.verdict.replace("_", " "))
        label += f'<small class="ner-error"><bdi>{error}</bdi></small>'
    return label


def _escape(text: str) -> str:
    return html.escape(_UNWRITABLE.sub("\ufffd", text)).replace("\r", "&#13;")
