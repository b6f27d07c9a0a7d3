"""Which key has the text, in Label Studio tasks whose data has several strings."""

from contextlib import suppress
from dataclasses import replace

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import list_field
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.tools.label_studio import ADDRESS, marks_of, read_tasks, text_keys


def detect(sample: Sample, notes: Notes) -> ReadOptions:
    """The layout is the only key that has all the entities in it, or the only one with a URL."""
    lenient = Notes(on_bad=lambda _: None)
    options = sample.options
    holders: set[str] | None = None
    addresses = set()
    for place, task in [] if options.text_field else read_tasks(sample.path, options, lenient):
        data, quoted = task["data"], []
        if len(keys := text_keys(data)) < 2:
            continue
        with suppress(UserError):  # the reader reports it
            for kind in ("annotations", "completions", "predictions"):
                for each in list_field(task, kind, dict):
                    quoted += [mark.quoted or "" for mark in marks_of(each, lenient, place)]
        own = {key for key in keys if all(text in data[key] for text in quoted)}
        addresses |= {key for key in keys if ADDRESS.fullmatch(data[key])}
        if own:
            holders = own if holders is None else holders & own
    found = holders if holders and len(holders) == 1 else addresses - (holders or set())
    return replace(options, layout=found.pop()) if len(found) == 1 else options
