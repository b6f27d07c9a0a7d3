"""Chooses the fields that hold an entity's label and its annotator."""

from collections import defaultdict

from span_ner.formats.shared import key_names as names
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.standard.spans.items import (
    INNER_KEY,
    KEY,
    Item,
    whole_number,
)
from span_ner.formats.standard.spans.offsets import (
    Example,
    string_fields,
)
from span_ner.formats.standard.spans.shape import Shape, span_keys


def set_label(shape: Shape, items: list[Item], options: ReadOptions) -> None:
    """The field named most like a label, or else the only one that is left."""
    if options.label_field:
        shape.label = options.label_field
        return
    used = {shape.quoted, *([] if shape.key else [shape.text])}
    used |= {shape.reading.start, shape.reading.end} if shape.reading else set()
    strings = [name for name in string_fields(items) if name not in used]
    numbers = [
        name
        for name in items[0].fields
        if name not in {*used, *strings} and whole_number(items[0].fields[name]) is not None
    ]
    named = [name for name in strings if name in names.LABEL and name != KEY]
    named = named or [name for name in numbers if name in names.LABEL]
    values = {name: [item.fields.get(name) for item in items] for name in strings}
    unnamed = [name for name in strings if name not in names.ID and name not in names.ANNOTATOR]
    if KEY in unnamed:  # as against what stands beside the whole map
        unnamed = [name for name in unnamed if name in (KEY, INNER_KEY, *items[0].own)]
    if len(unnamed) > 1:  # labels repeat, and ids and copies of the text do not
        unnamed = [name for name in unnamed if len(set(values[name])) < len(items)] or unnamed
    best = min(map(names.LABEL.rank, named), default=None)
    found = [name for name in named if names.LABEL.rank(name) == best] or unnamed
    if not found and numbers[:1] == ["3"]:  # [start, end, the number of a label]
        found = numbers[:1]
    shape.label = found[0] if found else None
    shape.is_keyed = not found and (shape.key.isupper() or len(span_keys(options)) > 1)
    if len(found) > 1 and any(values.get(name) != values.get(found[0]) for name in found):
        choices = " or ".join(map(repr, found))
        shape.set_ambiguous(f"the label could be {choices}. Name it with --label-field")


def find_annotator(shape: Shape, examples: list[Example]) -> str | None:
    """The field that says whose entity it is: by its name, or as keys that share a span."""
    record, item = examples[0]
    if named := [name for name in (*item.fields, *record) if name in names.ANNOTATOR]:
        return named[0]
    if shape.reading is None or KEY in (shape.label, shape.quoted) or KEY not in item.fields:
        return None
    keys = defaultdict(set)
    for record, item in examples:
        if item.holder:
            keys[id(record), shape.reading.numbers(item, record)].add(item.fields.get(KEY))
    return KEY if any(len(each) > 1 for each in keys.values()) else None
