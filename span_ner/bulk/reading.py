"""A source's documents and problems, in order, and the same each time that it is read."""

from collections.abc import Iterator
from dataclasses import replace

from span_ner.bulk.records import Item, Problem, file_items
from span_ner.bulk.sources import LINES, InputSettings, Source
from span_ner.formats import Notes
from span_ner.formats.files.copies import standing_for
from span_ner.formats.folders import DataFile
from span_ner.formats.texts import JSON_FORMATS as JSON_FORMATS


def read_items(source: Source, settings: InputSettings, notes: Notes) -> Iterator[Item]:
    """`notes` gets what is passed over, such as the pictures of an archive."""
    if source.format is None:
        yield Problem(f"{source.problem} The file was not tagged.")
        return
    file = DataFile(source.path, source.format, source.options)
    if source.format == LINES:
        file = DataFile(source.path, "text", replace(source.options, lines=True))
    with standing_for(source.path, source.pipe or source.path):
        yield from file_items(file, settings.format, notes)
