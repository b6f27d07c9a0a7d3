"""Puts `[PER]` or `[PER_1]` in the place of what is hidden."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from span_ner.document import Entity
from span_ner.redaction.lexicon import TITLES, folded_words
from span_ner.redaction.names import joined_forms
from span_ner.redaction.spans import Span, Stretch

STYLES = ("label", "numbered")

Name = tuple[str, ...]  # folded words
Placeholder = tuple[str, str]  # its label, and what stands between the brackets


def placeholders(mentions: Sequence[tuple[str, Span]], style: str) -> list[Placeholder]:
    """One for each mention of a document, given as its text and its span.

    Numbers count a label's names in the order of their first mention.
    """
    if style == "label":
        return [(span.label, span.label) for _, span in mentions]
    names = [_name(text, span) for text, span in mentions]
    surest: dict[Name, Span] = {}
    for name, (_, span) in zip(names, mentions, strict=True):
        if name not in surest or span.weight > surest[name].weight:
            surest[name] = span
    full = _full_names([name for name, span in surest.items() if span.is_person])
    counts: Counter[str] = Counter()
    given: dict[str, Placeholder] = {}
    keys = []
    for name in names:
        name = full.get(name, name)
        keys.append(key := "".join(name))
        if key not in given:
            label = surest[name].label
            counts[label] += 1
            given[key] = label, f"{label}_{counts[label]}"
    return [given[key] for key in keys]


def _name(text: str, span: Span) -> Name:
    words = folded_words(text.removesuffix("'s").removesuffix("’s"))
    bare = [word for word in words if word not in TITLES] if span.is_person else words
    return tuple(bare or words or [text])


def _full_names(people: list[Name]) -> dict[Name, Name]:
    """The longer name that each is part of. A surname that two people share belongs to neither."""
    by_word: dict[str, set[Name]] = defaultdict(set)
    by_form: dict[str, set[Name]] = defaultdict(set)
    full = {}
    for name in sorted(people, key=lambda name: (-len(name), -len("".join(name)))):
        owners = set.intersection(*sorted((by_word[word] for word in name), key=len))
        owners = owners or by_form["".join(name)]
        if len(owners) == 1:
            [full[name]] = owners
        elif not owners:
            for word in name:
                by_word[word].add(name)
                by_word[word[0]].add(name)
            for form in joined_forms(name):
                by_form[form].add(name)
    return full


def replaced(
    text: str, stretches: Sequence[Stretch], names: Iterator[Placeholder]
) -> tuple[str, list[Entity]]:
    """The new text and its placeholders. Takes one of `names` for each stretch."""
    parts, entities = [], []
    read = written = 0
    for start, end, best in stretches:
        label, name = next(names)
        parts += [text[read:start], f"[{name}]"]
        written += start - read + len(parts[-1])
        entities.append(Entity(written - len(parts[-1]), written, label, parts[-1], best.score))
        read = end
    return "".join(parts) + text[read:], entities


def moved(
    entities: Iterable[Entity], old: Sequence[Stretch], new: Sequence[Entity]
) -> Iterator[Entity]:
    """The entities at their offsets in the new text, but for those inside a placeholder."""
    starts = [stretch.start for stretch in old]
    for entity in entities:
        start, end = entity.start, entity.end
        if before := bisect_right(starts, entity.start):
            was, now = old[before - 1], new[before - 1]
            if entity.end <= was.end:
                continue
            start = now.start if start < was.end else now.end + start - was.end
        if before := bisect_left(starts, entity.end):
            end = new[before - 1].end + max(end - old[before - 1].end, 0)
        yield Entity(start, end, entity.label, score=entity.score)
