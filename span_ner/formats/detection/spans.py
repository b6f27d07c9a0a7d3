"""Finds the lists or rows of entities in records, and the text that they belong to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.guess import PREDICTED, Guess
from span_ner.formats.detection.labels import find_annotator, find_id, set_label
from span_ner.formats.detection.offsets import (
    Evidence,
    Example,
    offset_pairs,
    string_fields,
    weigh_in_other_units,
    weigh_offsets,
)
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.items import (
    ANY_KEY,
    KEY,
    KeyPath,
    items_under,
    own_text,
    row_item,
    zipped,
)
from span_ner.formats.standard.spans.layout import SpanLayout
from span_ner.formats.standard.spans.texts import Text, text_of

MAX_EXAMPLES = 300
_MAX_ITEMS = 20_000  # of one key, that are looked at
_MAX_TEXTS = 5  # keys that are tried as the text

SpanGuess = Guess[SpanLayout]


def guess_spans(records: Sequence[Record], options: ReadOptions) -> SpanGuess | None:
    """The layout of the entities in these records, or None if nothing looks like one."""
    guesses = [
        _guess_at(path, found, options) for path, found in _examples(records, options).items()
    ]
    by_key: dict[str, SpanGuess] = {}
    for guess in sorted(filter(None, guesses), key=_preference):
        by_key.setdefault(guess.layout.key, guess)
    if not by_key:
        return None
    best, *others = by_key.values()
    for other in others:
        _account_for(other, best, options)
    layout = best.layout
    layout.known_keys = frozenset(key for record in records for key in record)
    layout.is_grouped = not layout.key or layout.annotator in layout.known_keys
    layout.id = find_id(layout, records if layout.key else _filled_down(records))
    if _is_predicted(layout) and not options.spans_field:
        layout.unreviewed = PREDICTED
    return best


def _preference(guess: SpanGuess) -> tuple[object, ...]:
    layout = guess.layout
    return (
        not guess.fits,
        _is_predicted(layout),
        layout.offsets is None,
        names.ENTITIES.rank(layout.key),
        layout.label is None,
        guess.evidence.order[:2] if guess.evidence else (),
        len(layout.paths[0]),
    )


def _is_predicted(layout: SpanLayout) -> bool:
    return any(key in names.PREDICTED for key in (*layout.paths[0], layout.label or ""))


def _account_for(other: SpanGuess, best: SpanGuess, options: ReadOptions) -> None:
    """A second key with entities is read too, repeats the first, is a model's, or is an error."""
    ours, theirs = best.layout, other.layout
    if not (other.fits and theirs.key) or (ours.offsets and not theirs.offsets):
        return
    is_alike = replace(theirs, paths=ours.paths) == replace(ours, predicted=[])
    if is_alike and (ours.is_keyed or options.spans_field):
        ours.paths.append(theirs.paths[0])
    elif _is_predicted(theirs) and not _is_predicted(ours) and not options.spans_field:
        ours.predicted.append(theirs.key)
    elif not _find_the_same(best.evidence, other.evidence):
        keys = [key for key in (ours.key, theirs.key) if key]
        advice = " or ".join(flags(spans_field=key) for key in keys)
        if is_alike:
            advice += f", or both with {flags(spans_field=','.join(keys))}"
        first = repr(ours.key) if ours.key else "the rows"
        best.doubt(f"both {first} and {theirs.key!r} hold entities. Read one with {advice}")


def _find_the_same(one: Evidence | None, other: Evidence | None) -> bool:
    """As with a file that gives each entity both in characters and in words."""
    found = [
        ["".join(there.split()) for there in evidence.found if there]
        for evidence in (one, other)
        if evidence
    ]
    return len(found) == 2 and found[0] == found[1]


def _examples(records: Sequence[Record], options: ReadOptions) -> dict[KeyPath, list[Example]]:
    """The first items at each path that could be entities, with their records."""
    examples: dict[KeyPath, list[Example]] = defaultdict(list)
    wanted = options.spans_field.split(",") if options.spans_field else None
    for record, filled in zip(records, _filled_down(records), strict=True):
        if not wanted and len(examples[()]) < MAX_EXAMPLES:
            row = row_item(record)
            keys = (key for key, value in row.fields.items() if value not in (None, ""))
            if any(key in names.LABEL or key == options.label_field for key in keys):
                examples[()].append((filled, row))
        for key, value in zipped(record).items():
            is_wanted = key in wanted if wanted else key not in names.LINKS
            if is_wanted and isinstance(value, dict | list):
                for item in islice(items_under(record, key), _MAX_ITEMS):
                    if len(examples[item.path]) < MAX_EXAMPLES:
                        examples[item.path].append((record, item))
    return {
        path: found
        for path, found in examples.items()
        if found and (wanted or not path or path[-1] not in names.SEGMENTS)
    }


def _filled_down(rows: Sequence[Record]) -> list[Record]:
    """Each empty cell as the one above it, since a text is often in its first row only."""
    filled: list[Record] = []
    for row in rows:
        above = filled[-1] if filled else {}
        filled.append({key: above.get(key) if row[key] in (None, "") else row[key] for key in row})
    return filled


def _guess_at(path: KeyPath, examples: list[Example], options: ReadOptions) -> SpanGuess | None:
    """What the items at one path are, if they are entities."""
    items = [item for _, item in examples]
    has_numbers = bool(offset_pairs(items, options))
    is_named = any(key in names.ENTITIES for key in path) or bool(options.spans_field)
    if not (has_numbers or is_named or len(items[0].fields) > 1 or _is_label(path)):
        return None
    records = list({id(record): record for record, _ in examples}.values())[:20]
    texts = _text_keys(records, path, options)
    guess = _with_offsets(path, examples, texts, is_named, options) if has_numbers else None
    guess = guess or _without_offsets(path, examples, texts, is_named, options)
    if guess is None:
        return None
    set_label(guess, items, options)
    layout = guess.layout
    layout.annotator = find_annotator(layout, examples)
    has_label = layout.label or layout.is_keyed
    return guess if has_label or is_named or not guess.fits or _is_markup(path) else None


def _is_label(path: KeyPath) -> bool:
    return "".join(path[:1]).isupper()


def _is_markup(path: KeyPath) -> bool:
    return any(key in names.MARKUP for key in path) or _is_label(path)


def _text_keys(records: Sequence[Record], path: KeyPath, options: ReadOptions) -> list[str]:
    """The keys that could hold the text: those named so first, then the longest."""
    sizes: Counter[str] = Counter()
    for record in records:
        for key in [options.text_field] if options.text_field else _keys_beside_annotation(record):
            parts = tuple(key.split(".", 1))
            holds_entities = path[: len(parts)] == parts or path[:1] == (key,)
            if not holds_entities and (text := text_of(record, key)) and not _is_phrases(text):
                has_words = names.ID.rank(key) > 1 and any(map(str.isalpha, text.string))
                sizes[key] += len(text.string) * (has_words or key in ("text", options.text_field))
    return sorted(+sizes, key=lambda key: (names.TEXT.rank(key), -sizes[key]))[:_MAX_TEXTS]


def _keys_beside_annotation(record: Record) -> list[str]:
    """Each key, and "outer.inner" for those of an object."""
    keys = []
    for key, value in record.items():
        for name in [f"{key}.{inner}" for inner in value] if isinstance(value, dict) else [key]:
            if name in names.TEXT or not (name in names.ENTITIES or name in names.MARKUP):
                keys.append(name)
    return keys


def _is_phrases(text: Text) -> bool:
    """Whether a list holds utterances, messages or entities, and so is not the words of a text."""
    words = [word for sentence in text.given or () for word in sentence]
    return sum(" " in word.strip() for word in words) * 2 > len(words)


def _with_offsets(
    path: KeyPath, examples: list[Example], texts: list[str], is_named: bool, options: ReadOptions
) -> SpanGuess | None:
    items = [item for _, item in examples]
    start, end = offset_pairs(items, options)[0]
    has_label = any(name in names.LABEL for name in items[0].fields)
    has_offsets = bool(options.start_field) or (start in names.START and bool(end))
    is_declared = (has_offsets and has_label) or (bool(end) and (is_named or _is_markup(path)))
    weighed = plain = weigh_offsets(examples, texts, options)
    is_counted = options.offsets or options.count_from is not None
    if plain and not is_counted and (plain[0].faults or plain[0].oddness):
        weighed = weigh_in_other_units(examples, options, plain[0]) or plain
    best = weighed[0] if weighed else None
    is_told = bool(options.ends and options.units)
    if best is None or not (best.fits or is_told):
        if not is_declared or not (has_offsets or is_named or string_fields(items)):
            return None
        problem = _misfit(f"the offsets in {start!r} and {end!r}", texts, weighed)
        return Guess(SpanLayout([path], "".join(texts[:1])), problem=problem, fits=False)
    guess = Guess(SpanLayout([path], best.text, best.fields, best.quoted), best)
    is_odd = best.oddness and (best.fields.units == "words" or not path)
    is_proved = guess.is_sure or bool(path and has_offsets)
    if not is_declared and (not is_proved or (is_odd and not (path and best.quoted))):
        return None
    if best.quoted is None:  # then it is checked, and each entity says how it differs
        copies = (name for name in string_fields(items) if name in names.QUOTED)
        guess.layout.quoted = next((name for name in copies if path or name != best.text), None)
    if weighed is not plain and not best.quoted:
        guess.doubt(_other_units(best, plain[0]))
    rivals = [other for other in weighed[1:] if not best.rules_out(other)]
    if best.oddness and not guess.is_sure and not options.units:  # too few to prove the unusual
        rivals[:0] = [each for each in weighed if not each.oddness and None not in each.found][:1]
    if rivals := [other for other in rivals if other.found != best.found]:
        guess.doubt(_difference(best, rivals))
    return guess


def _other_units(counted: Evidence, plain: Evidence) -> str:
    counting = counted.fields.counting
    return (
        f"the entities fall on words if their offsets are counted as {counting}. Read them with "
        f"{flags(offsets=counting)}, or count code points with {plain.as_flags()}"
    )


def _misfit(offsets: str, texts: list[str], weighed: list[Evidence]) -> str:
    """Say that offsets fall on no words, and how they can be read all the same."""
    if not texts:
        return f"{offsets} have no text beside them. Give each record its text as one string"
    inside = (each for each in weighed if None not in each.found and each.fields.ends != "text")
    if literal := min(inside, key=lambda each: each.oddness, default=None):
        return (
            f"{offsets} cut words of {literal.text!r}: the entities would be "
            f"{quote(literal.found[:4], 120)}. If that is meant, give {literal.as_flags()}"
        )
    return (
        f"{offsets} lie outside every text among {quote(texts, 200)}. Correct them, or if the "
        "text is under another key, name that with --text-field"
    )


def _difference(one: Evidence, rivals: list[Evidence]) -> str:
    """Say how a reading differs from its first rival, and which options choose each."""
    other = rivals[0]
    pairs = zip(one.found, other.found, strict=True)
    ours, theirs = next(pair for pair in pairs if pair[0] != pair[1])
    first, second = (each.as_flags([one, *rivals]) for each in (one, other))
    return (
        f"the offsets can be read in two ways: an entity is {quote(ours) if ours else 'nothing'} "
        f"with {first}, and {quote(theirs) if theirs else 'nothing'} with {second}. "
        "Give what is meant"
    )


def _without_offsets(
    path: KeyPath, examples: list[Example], texts: list[str], is_named: bool, options: ReadOptions
) -> SpanGuess | None:
    """Entities as language models give them: a field whose values are found in the text."""
    items = [item for _, item in examples]
    # What lies under "entities" inside an item has a path of its own.
    strings = [
        name
        for name in string_fields(items)
        if "." not in name or name.partition(".")[0] not in names.ENTITIES
    ]
    counts = {
        pair: n for text in texts for pair, n in _occurrences(examples, text, strings).items()
    }
    if not any(counts.values()):
        return None
    text, quoted = max(counts, key=lambda pair: (counts[pair], pair[1] not in names.LABEL))
    others = [name for name in strings if name not in (quoted, text)]
    has_label = any(name in names.LABEL or name == options.label_field for name in others)
    if not path:  # a table of texts may well have a class, and a title that the text repeats
        is_mention = quoted in names.ENTITIES or quoted in names.QUOTED or bool(options.label_field)
        is_entity = has_label and is_mention
    elif is_named or (_is_markup(path) and others):
        is_entity = True
    elif ANY_KEY in path or len(items[0].fields) == 1:
        is_entity = all((item.fields.get(KEY) or path[0]).isupper() for item in items)
    else:
        is_entity = has_label and quoted in names.QUOTED
    is_found = counts[text, quoted] * 2 >= len(items) or (is_named and has_label)
    if not (is_entity and is_found):
        return None
    guess = Guess(SpanLayout([path], text, quoted=quoted))
    rivals = [name for name in others if counts[text, name] * 2 > len(items) and name != KEY]
    if rivals and not has_label:
        guess.fits = False
        guess.doubt(
            f"both {quoted!r} and {rivals[0]!r} hold words of the text, and no key holds a label. "
            'Write each entity as {"text": ..., "label": ...}'
        )
    return guess


def _occurrences(
    examples: list[Example], text: str, fields: list[str]
) -> dict[tuple[str, str], int]:
    """For each field, in how many examples its value is a part of the text."""
    records = {id(record): record for record, _ in examples}
    whole = {key: (text_of(records[key], text) or Text()).string.casefold() for key in records}
    counts = {}
    for name in fields:
        copies = (((own_text(item, name) or "").casefold(), whole[id(r)]) for r, item in examples)
        counts[text, name] = sum(
            copy in string and copy not in ("", string) for copy, string in copies
        )
    return counts
