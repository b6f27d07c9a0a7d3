"""Finds entities that are given by their text and label alone, as language models write them."""

from collections import defaultdict
from collections.abc import Iterable

from span_ner.document import Entity, Offsets
from span_ner.formats.shared.notes import Notes, quote
from span_ner.processing.phrases import Phrases, spelling

_ACRONYM_LETTERS = 5
_SHORT_LETTERS = 3


def place_entities(
    text: str, given: Iterable[tuple[str, str]], notes: Notes, place: str
) -> list[Entity]:
    """Mark each (entity's text, label) wherever the text has it as whole words.

    A name is not marked inside a longer one, unless it is listed more often than it stands alone.
    """
    labels: dict[str, list[str]] = defaultdict(list)
    as_given: dict[str, str] = {}
    for written, label in given:
        labels[name := spelling(written)].append(label)
        as_given.setdefault(name, written)
    exact: dict[str, list[Offsets]] = defaultdict(list)
    caseless: dict[str, list[Offsets]] = defaultdict(list)
    for start, end, found in Phrases(labels).find(text):
        for spans in (exact[found], caseless[found.casefold()]):
            if not spans or spans[-1][1] <= start:
                spans.append((start, end))
    entities: list[Entity] = []
    covered = bytearray(len(text))
    for name in sorted(labels, key=len, reverse=True):
        example = f"{quote(as_given[name])} in {place}"
        spans = exact[name]
        if not spans:
            spans = [(a, b) for a, b in caseless[name.casefold()] if _is_same(name, text[a:b])]
            notes.change("entities with no offsets, found in another case", example, bool(spans))
        alone = [(start, end) for start, end in spans if not all(covered[start:end])]
        spans = alone if len(alone) >= len(labels[name]) else spans
        is_unclear = len(set(labels[name])) > 1 and len(spans) != len(labels[name])
        if not spans:
            notes.skip("entities that were not found in their text", example, len(labels[name]))
        elif is_unclear and not notes.for_redaction:
            reason = "entities with no offsets whose text has several labels"
            notes.skip(reason, example, len(labels[name]))
        else:
            for index, (start, end) in enumerate(spans):
                entities.append(Entity(start, end, labels[name][index % len(labels[name])]))
                covered[start:end] = b"\1" * (end - start)
    return entities


def _is_same(name: str, found: str) -> bool:
    """Whether another case leaves it the same word. "US", "AIDS" and "May" need their capitals."""
    if "\n" in name or sum(map(str.isupper, found)) >= sum(map(str.isupper, name)):
        return True
    return len(name) > (_ACRONYM_LETTERS if name.isupper() and found.islower() else _SHORT_LETTERS)
