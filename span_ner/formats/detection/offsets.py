"""The ways to read a pair of numbers as a span, and the evidence for each."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

from span_ner.formats.detection.flags import flags
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.characters import agrees
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.items import Item, own_text, whole_number
from span_ner.formats.standard.spans.layout import OffsetFields
from span_ner.formats.standard.spans.texts import Text, text_of
from span_ner.processing.word_edges import is_on_words

Example = tuple[Record, Item]

_MAX_PAIRS = 6
ENOUGH = 3  # entities, for where words end to prove an unusual reading


@dataclass
class Evidence:
    """How well one reading of the offsets, in one text, fits the examples.

    found: the text that it gives each example, or None.
    quoted: the field that holds the entities' own text, if one agrees with `found`.
    faults: examples that are outside the text, cut a word, or differ from their own text.
    ragged: examples with white space or punctuation at an edge.
    oddness: how far it is from what files usually do.
    """

    text: str
    fields: OffsetFields
    found: list[str | None]
    quoted: str | None
    faults: int
    ragged: int
    oddness: int

    @property
    def fault_share(self) -> float:
        return self.faults / len(self.found)

    @property
    def fits(self) -> bool:
        """Whether most examples bear it out. The reader names those that are outside the text."""
        cuts = 0 if self.quoted else self.faults - self.found.count(None)
        return self.fault_share <= 0.5 and cuts * 2 < len(self.found)

    @property
    def order(self) -> tuple[object, ...]:
        """The best reading sorts first."""
        usual = (self.fields.units == "words", names.TEXT.rank(self.text))
        return self.quoted is None, self.faults, self.oddness, *usual, self.ragged

    def rules_out(self, other: "Evidence") -> bool:
        """Whether the other reading gives the same entities, or is plainly worse."""
        if self.quoted or self.found == other.found or other.faults > 2 * self.faults:
            return True
        ours, theirs = self.fields, other.fields
        if other.oddness > self.oddness or (ours.units, theirs.units) == ("characters", "words"):
            return True  # any numbers in range fall on words, if they count words
        if self.text != other.text:
            return names.TEXT.rank(self.text) < names.TEXT.rank(other.text)
        # An end read one too far takes in punctuation. One read too short shows nothing.
        return ours.ends == "exclusive" and other.ragged > 2 * self.ragged + (ours.units == "words")

    def as_flags(self, among: Sequence["Evidence"] = ()) -> str:
        """The options that choose this reading: all of them, or enough to tell it from others."""
        ours, others = self._options(), [other._options() for other in among]
        if any(other["units"] != ours["units"] for other in others):
            others = []  # so that it stands even if it cuts words
        differing = [name for name in ours if any(other[name] != ours[name] for other in others)]
        return flags(**{name: ours[name] for name in differing or ours})

    def _options(self) -> dict[str, object]:
        fields = self.fields
        return {
            "text_field": self.text,
            "start_field": fields.start,
            "end_field": None if fields.ends == "text" else fields.end,
            "units": fields.units,
            "ends": "inclusive" if fields.ends == "inclusive" else "exclusive",
            "count_from": fields.first if isinstance(fields.first, int) else None,
        }


def weigh_offsets(
    examples: Sequence[Example], text_keys: Sequence[str], options: ReadOptions
) -> list[Evidence]:
    """The evidence for every reading that the options allow, the best first."""
    items = [item for _, item in examples]
    records = {id(record): record for record, _ in examples}
    strings = string_fields(items)
    weighed = []
    for key in text_keys:
        made = {identity: text_of(record, key) or Text() for identity, record in records.items()}
        texts = [made[id(record)] for record, _ in examples]
        copies = [name for name in strings if items[0].path or name != key]
        for fields in _readings(examples, texts, copies, options):
            evidence = _weigh(key, fields, examples, texts, copies)
            is_usual = fields.first in (0, options.count_from)
            if is_usual or evidence.quoted or len(examples) >= ENOUGH:
                weighed.append(evidence)
    return sorted(weighed, key=lambda evidence: evidence.order)


def weigh_in_other_units(
    examples: Sequence[Example], options: ReadOptions, best: Evidence
) -> list[Evidence]:
    """The evidence for the first other way of counting characters that fits without a fault."""
    texts = {(text_of(record, best.text) or Text()).string for record, _ in examples}
    if options.units == "words" or all(text.isascii() and "\n" not in text for text in texts):
        return []
    for counting in ("utf-16", "utf-8", "crlf-as-one", "lf-as-two"):
        counted = replace(options, offsets=counting, units="characters")
        weighed = weigh_offsets(examples, [best.text], counted)
        if not weighed or weighed[0].faults or weighed[0].oddness:
            continue
        if weighed[0].quoted or not (best.quoted or weighed[0].ragged):
            return weighed
    return []


def string_fields(items: Sequence[Item]) -> list[str]:
    """The fields that most items fill with words."""
    return [
        name
        for name in _field_names(items)
        if _mostly([_is_words(item.fields.get(name)) for item in items])
    ]


def offset_pairs(items: Sequence[Item], options: ReadOptions) -> list[tuple[str, str]]:
    """The pairs of fields that could be a start and an end. A start alone has "" for its end."""
    numbers = [
        name
        for name in _field_names(items)
        if _mostly([whole_number(item.fields.get(name)) is not None for item in items])
        or (name in names.START and _omits_zero(items, name))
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


def _omits_zero(items: Sequence[Item], start: str) -> bool:
    """Whether some items lack the start, none has 0, and those that lack it come first."""
    starts = [whole_number(item.fields[start]) for item in items if start in item.fields]
    if len(starts) == len(items) or not all(starts):
        return False
    neighbours = ((a, b) for a, b in pairwise(items) if a.holder and a.holder == b.holder)
    return not any(start in a.fields and start not in b.fields for a, b in neighbours)


def _readings(
    examples: Sequence[Example], texts: Sequence[Text], copies: Sequence[str], options: ReadOptions
) -> Iterator[OffsetFields]:
    record, item = examples[0]
    items = [item for _, item in examples]
    firsts: list[int | str] = [0] if options.offsets else [0, 1]
    firsts += [key for key in record if item.path and key in names.START]
    firsts = firsts if options.count_from is None else [options.count_from]
    has_sentences = any(text.given and len(text.given) > 1 for text in texts)
    sentences = [None, *(k for k in item.fields if k in names.SENTENCE_INDEX and has_sentences)]
    for start, end in offset_pairs(items, options):
        if not end:
            yield from (OffsetFields(start, copy, ends="text") for copy in copies)
            continue
        omits_zero = bool(item.path) and _omits_zero([i for i in items if end in i.fields], start)
        is_length = end in names.LENGTH and end not in names.END
        given_ends = [options.ends] if options.ends else ["exclusive", "inclusive"]
        for ends, first in product(["length"] if is_length else given_ends, firsts):
            fields = OffsetFields(
                start, end, "characters", ends, first, None, omits_zero, options.offsets
            )
            if options.units != "words":
                yield fields
            if options.units != "characters" and not isinstance(first, str):
                yield from (replace(fields, units="words", sentence=each) for each in sentences)


def _weigh(
    key: str,
    fields: OffsetFields,
    examples: Sequence[Example],
    texts: Sequence[Text],
    copies: Sequence[str],
) -> Evidence:
    found: list[str | None] = []
    cuts = 0
    for (record, item), text in zip(examples, texts, strict=True):
        span = fields.span(item, record, text)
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
        len(found) - agreed[quoted] if quoted else len(found) if fields.ends == "text" else cuts
    )
    ragged = sum(_is_ragged(there[0]) or _is_ragged(there[-1]) for there in found if there)
    is_natural = any(text.given is not None for text in texts) == (fields.units == "words")
    lacks_sentence = any(name in names.SENTENCE_INDEX for name in examples[0][1].fields)
    oddness = (not is_natural) + 2 * bool(fields.first) + (lacks_sentence and not fields.sentence)
    trimmed = [there and there.strip() for there in found]
    return Evidence(key, fields, trimmed, quoted, faults, ragged, oddness)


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
