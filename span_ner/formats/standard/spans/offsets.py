"""The ways to read a pair of numbers as a span, and the evidence for each."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from span_ner.document import Offsets
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.characters import agrees
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.word_edges import is_on_words
from span_ner.formats.standard.spans.items import Item, whole_number
from span_ner.formats.standard.spans.texts import Text, text_of

Example = tuple[Record, Item]

_MAX_PAIRS = 6
ENOUGH = 3  # entities, for where words end to prove an unusual reading


@dataclass(frozen=True)
class Reading:
    """Where a file has its text and its offsets, and what they count.

    ends: "exclusive", "inclusive", "length", or "text" if the entity's own text gives its length.
    first: the number of the first character or word: 0, 1, or the record's key that has it.
    sentence: the field that says in which sentence the words are counted.
    """

    text: str
    start: str
    end: str
    units: str = "characters"
    ends: str = "exclusive"
    first: int | str = 0
    sentence: str | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it counts as a document does."""
        return (self.units, self.ends, self.first) == ("characters", "exclusive", 0)

    def numbers(self, item: Item, record: Record) -> Offsets | None:
        """The item's offsets from 0 with an exclusive end, in its own units."""
        start, given = whole_number(item.fields.get(self.start)), item.fields.get(self.end)
        end = len(given) if self.ends == "text" and isinstance(given, str) else whole_number(given)
        first = whole_number(record.get(self.first)) if isinstance(self.first, str) else self.first
        if start is None or end is None or first is None:
            return None
        end += {"exclusive": 0, "inclusive": 1}.get(self.ends, start)
        return start - first, end - first

    def span(self, item: Item, record: Record, text: Text) -> Offsets | None:
        """The item's characters, or None if it is empty or outside the text."""
        start, end = self.numbers(item, record) or (0, 0)
        if self.units == "characters":
            return (start, end) if 0 <= start < end <= len(text.string) else None
        low, high = 0, len(text.words)
        if self.sentence:
            index = whole_number(item.fields.get(self.sentence))
            if index is None or not 0 <= index < len(text.first_words) - 1:
                return None
            low, high = text.first_words[index : index + 2]
        if not 0 <= start < end <= high - low:
            return None
        return text.words[low + start][0], text.words[low + end - 1][1]


@dataclass
class Evidence:
    """How well a reading fits the examples.

    found: the text that it gives each example, or None.
    quoted: the field that holds the entities' own text, if one agrees with `found`.
    faults: examples that are outside the text, cut a word, or differ from their own text.
    ragged: examples with white space or punctuation at an edge.
    oddness: how far it is from what files usually do.
    """

    reading: Reading
    found: list[str | None]
    quoted: str | None
    faults: int
    ragged: int
    oddness: int

    @property
    def fault_share(self) -> float:
        return self.faults / len(self.found)

    @property
    def order(self) -> tuple[object, ...]:
        """The best reading sorts first."""
        reading = self.reading
        usual = (reading.units == "words", names.TEXT.rank(reading.text))
        return self.quoted is None, self.faults, self.oddness, *usual, self.ragged

    def rules_out(self, other: "Evidence") -> bool:
        """Whether the other reading gives the same entities, or is plainly worse."""
        if self.quoted or self.found == other.found or other.faults > 2 * self.faults:
            return True
        ours, theirs = self.reading, other.reading
        if other.oddness > self.oddness or (ours.units, theirs.units) == ("characters", "words"):
            return True  # any numbers in range fall on words, if they count words
        if ours.text != theirs.text:
            return names.TEXT.rank(ours.text) < names.TEXT.rank(theirs.text)
        # An end read one too far takes in punctuation. One read too short shows nothing.
        return ours.ends == "exclusive" and other.ragged > 2 * self.ragged + (ours.units == "words")


def weigh_readings(
    examples: Sequence[Example], text_names: Sequence[str], options: ReadOptions
) -> list[Evidence]:
    """The evidence for every reading that the options allow, the best first."""
    items = [item for _, item in examples]
    strings = string_fields(items)
    weighed = []
    for name in text_names:
        by_record = {id(record): record for record, _ in examples}
        made = {key: text_of(record, name) or Text() for key, record in by_record.items()}
        texts = [made[id(record)] for record, _ in examples]
        copies = [field for field in strings if items[0].path or field != name]
        for reading in _readings(name, examples, texts, copies, options):
            evidence = _weigh(reading, examples, texts, copies)
            if evidence.quoted or not reading.first or len(examples) >= ENOUGH:
                weighed.append(evidence)
    return sorted(weighed, key=lambda evidence: evidence.order)


def string_fields(items: Sequence[Item]) -> list[str]:
    """The fields that most items fill with words."""
    return [
        name
        for name in _field_names(items)
        if _mostly([_is_words(item.fields.get(name)) for item in items])
    ]


def offset_fields(items: Sequence[Item], options: ReadOptions) -> list[tuple[str, str]]:
    """The pairs of fields that could be a start and an end. A start alone has "" for its end."""
    numbers = [
        name
        for name in _field_names(items)
        if _mostly([whole_number(item.fields.get(name)) is not None for item in items])
    ]
    ends = [name for name in numbers if name in names.END]
    ends = ends or [name for name in numbers if name in names.LENGTH]
    starts = [name for name in numbers if name in names.START and name not in ends]
    starts = [name for name in starts if not name.endswith((".1", ".2"))]
    others = [name for name in numbers if name not in names.ID]
    if options.start_field or options.end_field:
        starts = [options.start_field] if options.start_field else starts or others
        ends = [options.end_field] if options.end_field else ends or others
        return [(start, end) for start, end in product(starts, ends) if start != end][:_MAX_PAIRS]
    named = list(product(starts, ends))
    alike = [pair for pair in named if len(_words(pair[0]) ^ _words(pair[1])) <= 2]
    pairs = [(name, name[:-1] + "2") for name in numbers if name.endswith(".1")]
    pairs = (alike or named) + pairs or list(pairwise(others))
    return pairs[:_MAX_PAIRS] + [(start, "") for start in starts[:1] if not ends]


def _readings(
    name: str,
    examples: Sequence[Example],
    texts: Sequence[Text],
    copies: Sequence[str],
    options: ReadOptions,
) -> Iterator[Reading]:
    record, item = examples[0]
    firsts: list[int | str] = [0] if options.offsets else [0, 1]
    firsts += [key for key in record if item.path and key in names.START]
    has_sentences = any(text.given and len(text.given) > 1 for text in texts)
    indices = (key for key in item.fields if key in names.SENTENCE_INDEX and has_sentences)
    sentences = [None, *indices]
    for start, end in offset_fields([item for _, item in examples], options):
        if not end:
            yield from (Reading(name, start, copy, ends="text") for copy in copies)
            continue
        is_length = end in names.LENGTH and end not in names.END
        given_ends = [options.ends] if options.ends else ["exclusive", "inclusive"]
        for ends, first in product(["length"] if is_length else given_ends, firsts):
            if options.units != "words":
                yield Reading(name, start, end, "characters", ends, first)
            if options.units != "characters" and not isinstance(first, str):
                yield from (Reading(name, start, end, "words", ends, first, s) for s in sentences)


def _weigh(
    reading: Reading, examples: Sequence[Example], texts: Sequence[Text], copies: Sequence[str]
) -> Evidence:
    found: list[str | None] = []
    cuts = 0
    for (record, item), text in zip(examples, texts, strict=True):
        span = reading.span(item, record, text)
        found.append(text.string[span[0] : span[1]] if span else None)
        cuts += not (span and is_on_words(text.string, *span))
    agreed = {
        copy: sum(
            bool(there and own_text(item, copy)) and agrees(own_text(item, copy), there or "")
            for (_, item), there in zip(examples, found, strict=True)
        )
        for copy in copies
    }
    quoted = max(agreed, key=lambda copy: agreed[copy], default=None)
    if quoted is None or agreed[quoted] * 2 < len(found):
        quoted = None
    faults = (
        len(found) - agreed[quoted] if quoted else len(found) if reading.ends == "text" else cuts
    )
    ragged = sum(_is_ragged(there[0]) or _is_ragged(there[-1]) for there in found if there)
    is_natural = any(text.given is not None for text in texts) == (reading.units == "words")
    lacks_sentence = any(key in names.SENTENCE_INDEX for key in examples[0][1].fields)
    oddness = (not is_natural) + 2 * bool(reading.first) + (lacks_sentence and not reading.sentence)
    trimmed = [there and there.strip() for there in found]
    return Evidence(reading, trimmed, quoted, faults, ragged, oddness)


def own_text(item: Item, name: str | None) -> str | None:
    """The item's copy of its text, which may be a list of words or of parts."""
    value = item.fields.get(name or "")
    if isinstance(value, tuple):
        return " ".join(value)
    return None if value in (None, "") or isinstance(value, bool) else str(value)


def _is_ragged(character: str) -> bool:
    return character.isspace() or unicodedata.category(character)[0] == "P"


def _is_words(value: object) -> bool:
    is_filled = isinstance(value, str | tuple) and bool(value)
    return is_filled and whole_number(value) is None


def _field_names(items: Sequence[Item]) -> list[str]:
    return list(dict.fromkeys(name for item in items for name in item.fields))


def _words(key: str) -> set[str]:
    return set(names.plain(key).split())


def _mostly(flags: Sequence[bool]) -> bool:
    return sum(flags) * 2 >= len(flags)
