"""Chooses the fields that hold an entity's label and annotator, and a document's id."""

from collections import defaultdict
from collections.abc import Sequence

from span_ner.formats.detection.flags import flags
from span_ner.formats.detection.guess import Guess
from span_ner.formats.detection.offsets import Example, string_fields
from span_ner.formats.files.json_files import Record
from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.notes import quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.items import INNER_KEY, KEY, Item, whole_number
from span_ner.formats.standard.spans.layout import SpanLayout
from span_ner.formats.standard.spans.texts import value_of


def set_label(guess: Guess[SpanLayout], items: list[Item], options: ReadOptions) -> None:
    """The field named most like a label, or else the only one that is left."""
    layout = guess.layout
    if options.label_field:
        layout.label = options.label_field
        return
    used = {layout.quoted, *([] if layout.key else [layout.text])}
    used |= {layout.offsets.start, layout.offsets.end} if layout.offsets else set()
    strings = [name for name in string_fields(items) if name not in used]
    numbers = [
        name
        for name in items[0].fields
        if name not in {*used, *strings} and whole_number(items[0].fields[name]) is not None
    ]
    named = [name for name in strings if name in names.LABEL and name != KEY]
    named = named or [name for name in numbers if name in names.LABEL]
    values = {name: [item.fields.get(name) for item in items] for name in strings}
    roles = (names.ID, names.ANNOTATOR, names.VERDICT)
    unnamed = [name for name in strings if not any(name in role for role in roles)]
    if KEY in unnamed:  # as against what stands beside the whole map
        unnamed = [name for name in unnamed if name in (KEY, INNER_KEY, *items[0].own)]
    if len(unnamed) > 1:  # labels repeat, and ids and copies of the text do not
        unnamed = [name for name in unnamed if len(set(values[name])) < len(items)] or unnamed
    named = [name for name in named if name not in names.PREDICTED] or named
    best = min(map(names.LABEL.rank, named), default=None)
    found = [name for name in named if names.LABEL.rank(name) == best] or unnamed
    if not found and numbers[:1] == ["3"]:  # [start, end, the number of a label]
        found = numbers[:1]
    layout.label = found[0] if found else None
    layout.is_keyed = not found and (layout.key.isupper() or "," in (options.spans_field or ""))
    if len(found) > 1 and any(values.get(name) != values.get(found[0]) for name in found):
        shown = {name: quote(items[0].fields.get(name)) for name in found}
        choices = (f"{value} with {flags(label_field=name)}" for name, value in shown.items())
        guess.doubt(f"a label is {', or '.join(choices)}. Give what is meant")


def find_annotator(layout: SpanLayout, examples: list[Example]) -> str | None:
    """The field that says whose entity it is: by its name, or as keys that share a span."""
    record, item = examples[0]
    if named := [name for name in (*item.fields, *record) if name in names.ANNOTATOR]:
        return named[0]
    if layout.offsets is None or KEY in (layout.label, layout.quoted) or KEY not in item.fields:
        return None
    keys = defaultdict(set)
    for record, item in examples:
        if item.holder:
            keys[id(record), layout.offsets.numbers(item, record)].add(item.fields.get(KEY))
    return KEY if any(len(each) > 1 for each in keys.values()) else None


def find_id(layout: SpanLayout, sample: Sequence[Record]) -> str:
    """The key of a document's id. Among rows, it is one that a text's rows share."""
    keys = sorted((key for key in sample[0] if names.ID.rank(key) < 2), key=names.ID.rank)
    texts = [quote(value_of(row, layout.text), 200) for row in sample]
    neighbours = [n for n in range(1, len(texts)) if texts[n] == texts[n - 1]]
    for key in keys:
        ids = [quote(row.get(key)) for row in sample]
        is_shared = any(ids[n] == ids[n - 1] for n in neighbours)
        if not layout.is_grouped or is_shared or len(set(ids)) <= len(set(texts)):
            return key
    return ""
