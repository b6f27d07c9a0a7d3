"""Character offsets from annotation tools, which disagree on what a character is."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from span_ner.document import Entity, Offsets
from span_ner.errors import UserError
from span_ner.formats.files.json_files import expect, expect_label
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.processing.word_edges import is_on_words


@dataclass(frozen=True)
class Mark:
    """An entity as a tool wrote it.

    quoted: the tool's copy of its text.
    fragments: its parts in order, if it has several. `start` and `end` are then the outer edges.
    """

    start: int
    end: int
    label: str
    quoted: str | None = None
    score: float | None = None
    place: str = ""
    fragments: tuple[Offsets, ...] = ()


def checked_mark(start: Any, end: Any, label: Any, quoted: Any = None, score: Any = None) -> Mark:
    """A mark from JSON values. A score that is no probability is left out."""
    return Mark(
        expect(start, int, "an entity's start"),
        expect(end, int, "an entity's end"),
        expect_label(label),
        None if quoted is None else expect(quoted, str, "an entity's text"),
        score if type(score) in (int, float) and 0 <= score <= 1 else None,
    )


def checked_marks(
    items: Iterable[Any], convert: Callable[[Any], Mark], notes: Notes, place: str
) -> list[Mark]:
    """Convert each item, and reject the ones that are not entities."""
    marks = []
    for item in items:
        with notes.checking(place, "entity"):
            marks.append(convert(item))
    return marks


def _crlf_as_one(character: str, following: str) -> int:
    return 0 if character + following == "\r\n" else 1


# Name -> how many units a character takes, given the one after it.
_WIDTHS: dict[str, Callable[[str, str], int]] = {
    "utf-16": lambda character, _: 2 if character > "\uffff" else 1,
    "crlf-as-one": _crlf_as_one,
    "utf-16-crlf-as-one": lambda c, following: _crlf_as_one(c, following) + (c > "\uffff"),
    "lf-as-two": lambda character, _: 2 if character == "\n" else 1,
    "utf-8": lambda character, _: len(character.encode("utf-8", "surrogatepass")),
}
_PLAIN = "code-points"
_AFTER_BOM = "code-points after a byte-order mark"
_DISPUTED = re.compile("[\r\U00010000-\U0010ffff]")


def unit_offsets(text: str, counting: str) -> list[int]:
    """The offset of each character and of the text's end, in another way of counting."""
    return list(accumulate(map(_WIDTHS[counting], text, text[1:] + " "), initial=0))


class _Counting:
    """Places marks in a text by one way of counting."""

    def __init__(self, name: str, text: str, inclusive: bool) -> None:
        self.name, self._text, self._inclusive = name, text, inclusive
        offsets = list(enumerate(unit_offsets(text, name))) if name in _WIDTHS else []
        self._indices = {offset: index for index, offset in reversed(offsets)}
        if name == "lf-as-two":  # an edge may lie between the lost CR and its LF
            self._indices |= {at + 1: i for i, at in offsets if text[i : i + 1] == "\n"}

    def fragments(self, mark: Mark) -> list[Offsets] | None:
        """The mark's parts in code points, or None if one is empty or outside the text."""
        given = mark.fragments or [(mark.start, mark.end)]
        parts = [(self._index(start), self._index(end + self._inclusive)) for start, end in given]
        return parts if all(0 <= start < end <= len(self._text) for start, end in parts) else None

    def span(self, mark: Mark) -> Offsets | None:
        """The mark's outer edges in code points, if its copy of the text agrees with them."""
        parts = self.fragments(mark)
        if parts is None:
            return None
        if not agrees(mark.quoted, " ".join(self._text[start:end] for start, end in parts)):
            return None
        return min(start for start, _ in parts), max(end for _, end in parts)

    def has_gap(self, mark: Mark) -> bool:
        """Whether the parts are not one run of words. brat cuts an entity at each line break."""
        parts = sorted(self.fragments(mark) or ())
        if mark.quoted and any(agrees(mark.quoted, self._text[start:end]) for start, end in parts):
            return True  # the copy is of one part, so the tool did not cut it
        return any(self._text[end:start].strip() for (_, end), (start, _) in pairwise(parts))

    def _index(self, offset: int) -> int:
        if self._indices:
            return self._indices.get(offset, -1)
        return offset - (self.name == _AFTER_BOM)


def entities_from_marks(
    text: str, marks: Sequence[Mark], options: ReadOptions, notes: Notes, place: str
) -> list[Entity]:
    """Turn marks into entities in code points, rejecting each that does not fit the text."""
    counting = _choose_counting(text, marks, options, place)
    if counting.name != (options.offsets or _PLAIN):
        notes.change(f"texts whose offsets were counted as {counting.name}", place)
    entities = []
    for mark in marks:
        if mark.fragments and options.for_redaction and counting.has_gap(mark):
            entities += [Entity(*part, mark.label) for part in counting.fragments(mark) or ()]
        elif mark.fragments and counting.has_gap(mark):
            notes.skip("discontinuous entities", f"{quote(mark.quoted)} in {mark.place or place}")
        elif span := counting.span(mark):
            entities.append(Entity(*span, mark.label, score=mark.score))
        else:
            notes.reject(mark.place or place, _complaint(text, mark, counting), "entity")
    notes.ignore("repeats of an entity", place, len(entities) - len({e.key for e in entities}))
    return entities


def _choose_counting(
    text: str, marks: Sequence[Mark], options: ReadOptions, place: str
) -> _Counting:
    """Code points, unless another counting is asked for or more of the marks' texts prove it."""
    inclusive = options.ends == "inclusive"
    given = _Counting(options.offsets or _PLAIN, text, inclusive)
    if options.offsets or not marks:
        return given
    if quoted := [mark for mark in marks if mark.quoted]:
        if all(map(given.span, marks)):
            return given
        others = (_Counting(name, text, inclusive) for name in (*_WIDTHS, _AFTER_BOM))
        return max([given, *others], key=lambda each: sum(bool(each.span(m)) for m in quoted))
    if _DISPUTED.search(text) and not _are_words(text, list(map(given.span, marks))):
        for name in list(_WIDTHS)[:3]:
            if _are_words(text, list(map(_Counting(name, text, inclusive).span, marks))):
                raise UserError(
                    f"{place}: the text has emoji or CRLF, and the entities fall on words only if "
                    f"their offsets are counted as {name}. Read it with --offsets {name}, or "
                    f"with --offsets {_PLAIN} to take them as they are."
                )
    return given


def agrees(quoted: str | None, found: str) -> bool:
    """Whether a tool's copy is of this text. Tools change case and spacing, and write \\n out."""
    if not quoted or quoted == found:
        return True
    return _squeezed(found) in (_squeezed(quoted), _squeezed(quoted.replace("\\n", "")))


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()


def _are_words(text: str, spans: list[Offsets | None]) -> bool:
    return all(
        span is not None
        and is_on_words(text, *span)
        and not (text[span[0]].isspace() or text[span[1] - 1].isspace())
        for span in spans
    )


def _complaint(text: str, mark: Mark, counting: _Counting) -> str:
    entity = f"the {quote(mark.label)} entity at {mark.start}-{mark.end}"
    if mark.quoted and mark.end < len(text) and mark.quoted == text[mark.start : mark.end + 1]:
        return f"{entity} has an inclusive end. Read it with --ends inclusive."
    if parts := counting.fragments(mark):
        found = " ".join(text[start:end] for start, end in parts)
        return (
            f"{entity} says {quote(mark.quoted, 160)}, but the text there is "
            f"{quote(found, 160)}. Was the text edited after it was annotated?"
        )
    if 0 <= mark.start < mark.end and mark.end > len(text):
        return (
            f"{entity} ends outside the text: it is past the end of its {len(text)} characters. "
            "Correct it, or see --ends and --offsets."
        )
    if counting.name in _WIDTHS and 0 <= mark.start < mark.end:
        return f"{entity} cuts a character in two. Check --offsets."
    return (
        f"{entity} is empty or outside the text of {len(text)} characters. "
        "Correct it, or see --ends and --offsets."
    )
