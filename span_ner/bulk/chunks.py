"""The unit of work and of saving: a run of consecutive inputs.

Where a chunk ends depends on the inputs alone. So one process, a resumed job and Ray all give the
model the same batches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from span_ner.bulk.finishing import Finishing
from span_ner.bulk.records import Problem, file_items
from span_ner.bulk.sources import InputSettings
from span_ner.document import Document
from span_ner.formats import Notes
from span_ner.formats.files.json_files import json_line
from span_ner.formats.format import DataFile
from span_ner.formats.shared.notes import places_only
from span_ner.formats.standard.json_texts import TEXT_KEYS
from span_ner.formats.standard.record import to_record
from span_ner.formats.standard.redacted import Notices

if TYPE_CHECKING:
    from span_ner.tagger import Tagger

CHUNK_CHARACTERS = 200_000
MAX_CHUNK_ITEMS = 2_000


class Position(NamedTuple):
    """How far the inputs have been read."""

    source: int = 0
    items: int = 0  # of that source
    characters: int = 0  # of text in those items, for the progress bar


@dataclass
class Chunk:
    start: Position
    end: Position
    documents: list[Document] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass
class TaggedChunk:
    start: Position
    end: Position
    records: bytes  # JSON lines
    documents: int
    entities: int
    problems: list[str]
    notices: list[str]


@dataclass(frozen=True)
class Job:
    sources: Sequence[DataFile]
    settings: InputSettings
    chunk_characters: int
    with_text: bool
    with_ids: bool = False  # a document with no id gets its place as one, as it does with no text
    finishing: Finishing = Finishing()
    is_private: bool = False  # messages give places, and quote nothing

    def chunks(self, start: Position) -> Iterator[Chunk]:
        chunk, size, count = Chunk(start, start), 0, 0
        for index in range(start.source, len(self.sources)):
            _, done, characters = start if index == start.source else Position()
            notes = Notes()
            items = file_items(self.sources[index], self.settings.format, notes)
            for number, item in islice(enumerate(items, 1), done, None):
                if isinstance(item, Problem):
                    chunk.problems.append(item.message)
                else:
                    place, document = item
                    if document.id is None and (self.with_ids or not self.with_text):
                        document.id = place  # or nothing would tie the record to its input
                    chunk.documents.append(document)
                    size += len(document.text)
                    characters += len(document.text)
                count += 1
                if size >= self.chunk_characters or count == MAX_CHUNK_ITEMS:
                    chunk.end = Position(index, number, characters)
                    yield chunk
                    chunk, size, count = Chunk(chunk.end, chunk.end), 0, 0
            chunk.notices += notes.lines()
        chunk.end = Position(len(self.sources))
        yield chunk

    def tag(self, tagger: "Tagger", chunk: Chunk) -> TaggedChunk:
        text_keys = {*TEXT_KEYS, "word_offsets", self.settings.options.text_field}
        lines, entities, notices = [], 0, Notices()
        with places_only(self.is_private):
            documents = list(self.finishing.run(tagger, chunk.documents, notices))
        for document in documents:
            record = to_record(document)
            if not self.with_text:
                record = {key: value for key, value in record.items() if key not in text_keys}
            lines.append(json_line(record))
            entities += len(document.entities)
        records = "".join(lines).encode("utf-8", "backslashreplace")  # as JSON writes a surrogate
        said = [*chunk.notices, *notices.lines]
        return TaggedChunk(
            chunk.start, chunk.end, records, len(lines), entities, chunk.problems, said
        )
