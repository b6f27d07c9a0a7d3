"""Decides from a file's first records where its entities are, or says which option would."""

from collections import defaultdict
from collections.abc import Sequence

from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.items import (
    ANY_KEY,
    KEY,
    Path,
    items_under,
    row_item,
    zipped,
)
from span_ner.formats.standard.spans.labels import find_annotator, set_label
from span_ner.formats.standard.spans.offsets import (
    Evidence,
    Example,
    offset_fields,
    own_text,
    string_fields,
    weigh_readings,
)
from span_ner.formats.standard.spans.shape import Shape, span_keys
from span_ner.formats.standard.spans.texts import Text, text_names, text_of

MAX_EXAMPLES = 300
_MAX_ITEMS = 20_000  # of one key, that are looked at
_MAX_FAULT_SHARE = 0.5


def find_shape(records: Sequence[Record], options: ReadOptions) -> Shape | None:
    """The shape of the entities in these records, or None if nothing looks like one."""
    shapes = [
        _shape_at(path, examples, options) for path, examples in _examples(records, options).items()
    ]
    by_key: dict[str, Shape] = {}
    for shape in sorted(filter(None, shapes), key=_preference):
        by_key.setdefault(shape.key, shape)
    if not by_key:
        return None
    best, *others = by_key.values()
    others = [
        other
        for other in others
        if other.fits and other.key and bool(other.reading) >= bool(best.reading)
    ]
    if best.is_keyed:
        best.paths += [
            other.paths[0] for other in others if other.is_keyed and other.reading == best.reading
        ]
    others = [other for other in others if other.paths[0] not in best.paths]
    best.passed_over = [other.key for other in others]
    rivals = [other for other in others if _preference(other)[:4] == _preference(best)[:4]]
    if rivals := [other for other in rivals if not _find_the_same(best, other)]:
        cause = f"both {best.key!r} and {rivals[0].key!r} hold entities"
        best.set_ambiguous(f"{cause}. Name the one to read with --spans-field")
    return best


def _preference(shape: Shape) -> tuple[object, ...]:
    is_prediction = "pred" in shape.key.lower()
    rank = names.ENTITIES.rank(shape.key) + is_prediction * names.UNNAMED
    order = shape.evidence.order[:2] if shape.evidence else ()
    return (
        not shape.fits,
        shape.reading is None,
        rank,
        shape.label is None,
        order,
        len(shape.paths[0]),
    )


def _find_the_same(one: Shape, other: Shape) -> bool:
    """As with a file that gives each entity both in characters and in words."""
    found = [
        [("".join(there.split())) for there in shape.evidence.found if there]
        for shape in (one, other)
        if shape.evidence
    ]
    return len(found) == 2 and found[0] == found[1]


def _examples(records: Sequence[Record], options: ReadOptions) -> dict[Path, list[Example]]:
    examples: dict[Path, list[Example]] = defaultdict(list)
    for record in records:
        if not options.spans_field and len(examples[()]) < MAX_EXAMPLES:
            row = row_item(record)
            if any(
                key in names.LABEL or key == options.label_field
                for key in row.fields
                if row.fields[key] not in (None, "")
            ):
                examples[()].append((record, row))
        for key, value in zipped(record).items():
            is_wanted = key in span_keys(options) if options.spans_field else key not in names.LINKS
            if is_wanted and isinstance(value, dict | list):
                for item, _ in zip(items_under(record, key), range(_MAX_ITEMS), strict=False):
                    if len(examples[item.path]) < MAX_EXAMPLES:
                        examples[item.path].append((record, item))
    return {
        path: found
        for path, found in examples.items()
        if found and (options.spans_field or not path or path[-1] not in names.SEGMENTS)
    }


def _shape_at(path: Path, examples: list[Example], options: ReadOptions) -> Shape | None:
    """What the items at one path are, if they are entities."""
    items = [item for _, item in examples]
    pairs = offset_fields(items, options)
    is_named = any(key in names.ENTITIES for key in path) or bool(options.spans_field)
    if not pairs and not (is_named or len(items[0].fields) > 1 or "".join(path[:1]).isupper()):
        return None
    records = list({id(record): record for record, _ in examples}.values())
    texts = [options.text_field] if options.text_field else text_names(records[:20])
    texts = [name for name in texts if name.partition(".")[0] not in path[:1] or "." in name]
    shape = _with_offsets(path, examples, texts, is_named, options) if pairs else None
    shape = shape or _without_offsets(path, examples, texts, is_named, options)
    if shape is None:
        return None
    set_label(shape, items, options)
    shape.annotator = find_annotator(shape, examples)
    return (
        shape
        if shape.label or shape.is_keyed or is_named or not shape.fits or _is_markup(path)
        else None
    )


def _is_markup(path: Path) -> bool:
    return any(key in names.MARKUP for key in path) or "".join(path[:1]).isupper()


def _with_offsets(
    path: Path, examples: list[Example], texts: list[str], is_named: bool, options: ReadOptions
) -> Shape | None:
    items = [item for _, item in examples]
    start, end = offset_fields(items, options)[0]
    has_label = any(name in names.LABEL for name in items[0].fields)
    has_offsets = bool(options.start_field) or (start in names.START and bool(end))
    is_declared = (has_offsets and has_label) or (bool(end) and (is_named or _is_markup(path)))
    weighed = weigh_readings(examples, texts, options)
    best = weighed[0] if weighed else None
    is_told = bool(options.ends and options.units)
    if best is None or (best.fault_share > _MAX_FAULT_SHARE and not is_told):
        if not is_declared or (not has_offsets and not is_named and not string_fields(items)):
            return None
        where = f"fit no text among {quote(texts, 200)}" if texts else "have no text beside them"
        problem = (
            f"the offsets in {start!r} and {end!r} {where}. Name the text with --text-field, "
            "or the offsets with --start-field, --end-field, --units and --ends"
        )
        return Shape([path], "".join(texts[:1]), problem=problem)
    shape = Shape([path], best.reading.text, best, best.quoted)
    is_odd = best.oddness and (best.reading.units == "words" or not path)
    is_guess = is_odd and not (path and best.quoted)
    if not is_declared and (is_guess or not (shape.is_sure or (path and has_offsets))):
        return None
    if shape.quoted is None:  # then it is checked, and each entity says how it differs
        copies = (name for name in string_fields(items) if name in names.QUOTED)
        shape.quoted = next((name for name in copies if path or name != shape.text), None)
    if rival := next((other for other in weighed[1:] if not best.rules_out(other)), None):
        shape.set_ambiguous(_difference(best, rival))
    return shape


def _difference(one: Evidence, other: Evidence) -> str:
    """Say how two readings differ, and which option chooses between them."""
    ours, theirs = next(
        pair for pair in zip(one.found, other.found, strict=True) if pair[0] != pair[1]
    )
    flags = {
        "text": "text-field",
        "start": "start-field",
        "end": "end-field",
        "units": "units",
        "ends": "ends",
    }
    name = next(
        (name for name in flags if getattr(one.reading, name) != getattr(other.reading, name)),
        "units",
    )
    first, second = (f"--{flags[name]} {getattr(each.reading, name)}" for each in (one, other))
    return (
        f"the offsets can be read in two ways: an entity is {quote(ours)} with {first}, and "
        f"{quote(theirs) if theirs else 'nothing'} with {second}. Give the one that is meant"
    )


def _without_offsets(
    path: Path, examples: list[Example], texts: list[str], is_named: bool, options: ReadOptions
) -> Shape | None:
    """Entities as language models give them: a field whose values are found in the text."""
    items = [item for _, item in examples]
    # What lies under "entities" inside an item has a path of its own.
    strings = [
        name
        for name in string_fields(items)
        if "." not in name or name.partition(".")[0] not in names.ENTITIES
    ]
    counts = {}
    for text in texts:
        made = {id(record): record for record, _ in examples}
        whole = {
            key: (text_of(record, text) or Text()).string.casefold() for key, record in made.items()
        }
        for name in strings:
            copies = [
                ((own_text(item, name) or "").casefold(), whole[id(record)])
                for record, item in examples
            ]
            counts[text, name] = sum(
                bool(copy) and copy != string and copy in string for copy, string in copies
            )
    if not any(counts.values()):
        return None
    text, quoted = max(counts, key=lambda pair: (counts[pair], pair[1] not in names.LABEL))
    others = [name for name in strings if name not in (quoted, text)]
    has_label = any(name in names.LABEL or name == options.label_field for name in others)
    if not path:  # a table of texts may well have a class, and a title that the text repeats
        is_entity = has_label and (
            quoted in names.ENTITIES or quoted in names.QUOTED or bool(options.label_field)
        )
    elif ANY_KEY in path or len(items[0].fields) == 1:
        is_entity = (
            is_named
            or (_is_markup(path) and bool(others))
            or all((item.fields.get(KEY) or path[0]).isupper() for item in items)
        )
    else:
        is_entity = (
            is_named
            or (_is_markup(path) and bool(others))
            or (has_label and quoted in names.QUOTED)
        )
    is_found = counts[text, quoted] * 2 >= len(items) or (is_named and has_label)
    if not (is_entity and is_found):
        return None
    shape = Shape([path], text, quoted=quoted)
    rivals = [name for name in others if counts[text, name] * 2 > len(items) and name != KEY]
    if rivals and not has_label:
        shape.problem = (
            f"both {quoted!r} and {rivals[0]!r} hold words of the text, and no key holds a label. "
            'Write each entity as {"text": ..., "label": ...}'
        )
    return shape
