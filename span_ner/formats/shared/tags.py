"""Tags to spans and back, in IOB1, BIO, BIOES, BILOU and BMES alike."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.files.text import read_text
from span_ner.formats.shared.notes import quote

Span = tuple[int, int, str]  # first word, the word after the last, label

OUTSIDE = frozenset({"O", "o", "_", "-", ""})
UNTYPED_LABEL = "ENTITY"  # for a bare B or I
_PREFIXES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[tuple[str, str], ...] | None:
    """(B, I, E or S; label) for each entity that a tag names, or None if it is not a tag."""
    parts = []
    for part in tag.split("|"):
        if part in OUTSIDE:
            continue
        prefix = _PREFIXES.get(part[0].upper())
        if part in ("B", "I", "E", "S", "b", "i") and prefix:
            parts.append((prefix, UNTYPED_LABEL))
        elif prefix and len(part) > 2 and part[1] in "-_":
            parts.append((prefix, part[2:]))
        else:
            return None
    return tuple(parts)


def spans_from_tags(tags: Sequence[str]) -> list[Span]:
    """Read any scheme as conlleval does: an I- tag with no opening starts an entity.

    Tags joined by "|" nest, outermost first.
    """
    spans: list[Span] = []
    if tags.count("O") == len(tags):
        return spans
    unfinished: list[tuple[int, str]] = []
    for index, tag in enumerate(tags):
        if tag == "O" and not unfinished:
            continue
        parts = parse_tag(tag)
        if parts is None:
            raise UserError(f"{quote(tag)} is not a tag. Write O, or a label such as B-PER.")
        continuing = []
        for prefix, label in parts:
            start = index
            if prefix in "IE":
                for position, (earlier_start, earlier_label) in enumerate(unfinished):
                    if earlier_label == label:
                        start = earlier_start
                        del unfinished[position]
                        break
            if prefix in "ES":
                spans.append((start, index + 1, label))
            else:
                continuing.append((start, label))
        for start, label in unfinished:
            spans.append((start, index, label))
        unfinished = continuing
    spans.extend((start, len(tags), label) for start, label in unfinished)
    return sorted(spans)


def tags_from_spans(spans: Iterable[Span], length: int) -> list[list[str]]:
    """Layers of BIO tags, at least one. The first layer holds the outermost spans."""
    layers, free_from = [["O"] * length], [0]
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1], span[2])):
        depth = next((i for i, free in enumerate(free_from) if free <= start), len(layers))
        if depth == len(layers):
            layers.append(["O"] * length)
            free_from.append(0)
        layers[depth][start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        free_from[depth] = end
    return layers


def load_label_names(names: list[str] | str) -> list[str]:
    """Names of integer tags: a list, "O,B-PER,...", or a file of JSON or of one name a line."""
    if isinstance(names, list):
        return names
    if "," in names and "/" not in names:
        return [name.strip() for name in names.split(",")]
    text = read_text(Path(names)).strip()
    if not text.startswith(("[", "{")):
        return text.split()
    try:
        found = json.loads(text)
        if isinstance(found, dict):
            found = found.get("id2label", found)
            if all(isinstance(number, int) for number in found.values()):
                found = {str(number): name for name, number in found.items()}
            found = [found[str(number)] for number in range(len(found))]
        if all(isinstance(name, str) for name in found):
            return list(found)
    except (ValueError, KeyError, AttributeError, RecursionError):
        pass
    raise UserError(f'{names} does not list tag names. Write it as ["O", "B-PER", "I-PER"].')


def name_of_tag(number: int, names: Sequence[str] | None) -> str:
    if names is None:
        raise UserError(
            "the tags are integers, and nothing names them. "
            "Give the names in order with --label-names O,B-PER,... or --label-names FILE."
        )
    if not 0 <= number < len(names):
        raise UserError(f"tag {number} is not among the {len(names)} names. Check --label-names.")
    return names[number]


def from_suffixed(tag: str) -> str | None:
    """B-PER for PER-B or PER_B, and None for any other kind of tag."""
    match = _SUFFIXED.fullmatch(tag)
    return f"{match[2]}-{match[1]}" if match else None


def prefixed(tag: str) -> str:
    """A tag as B-PER. PER-B is turned round, and a bare label, as in the IO scheme, gets I-."""
    if parse_tag(tag) is not None:
        return tag
    return from_suffixed(tag) or f"I-{tag}"


def is_labelled_tag(value: str) -> bool:
    """Whether a value is a tag with a label, as B-PER is and O and B are not."""
    return len(value) > 2 and bool(parse_tag(value))


def spans_in(column: Sequence[str]) -> list[Span]:
    """The spans of a column of tags in any style, which nothing has checked."""
    tags = {value: tag if parse_tag(tag := prefixed(value)) else "O" for value in set(column)}
    return spans_from_tags([tags[value] for value in column])
