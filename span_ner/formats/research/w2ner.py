"""W2NER's JSON: a sentence a record, and each entity as the list of its words' indices."""

from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import (
    Record,
    expect_label,
    expect_words,
    field,
    list_field,
    read_records,
)
from span_ner.formats.format import Format, register_format
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.words import DocumentBuilder
from span_ner.formats.standard.spans.items import whole_number


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    builder = DocumentBuilder(notes)
    for place, record in read_records(path, options.encoding, notes):
        with notes.checking(place):
            words, spans = expect_words(record.get("sentence"), '"sentence"'), []
            for item in list_field(record, "ner", dict):
                with notes.checking(place, "entity"):
                    indices, label = _indices(item, len(words)), expect_label(item.get("type"))
                    if indices[-1] - indices[0] + 1 == len(indices):
                        spans.append((indices[0], indices[-1] + 1, label))
                    elif options.for_redaction:
                        spans += [(index, index + 1, label) for index in indices]
                    else:
                        text = " ".join(words[index] for index in indices)
                        notes.skip("discontinuous entities", f"{quote(text)} in {place}")
            builder.add(words, spans, place)
            yield builder.finish()


def _indices(entity: Record, length: int) -> list[int]:
    given = map(whole_number, field(entity, "index", list))
    indices = sorted({-1 if index is None else index for index in given})
    if not indices or indices[0] < 0 or indices[-1] >= length:
        raise UserError(
            f'"index" is {quote(entity["index"])}. It must list words of the sentence, '
            f"which has {length}, counted from 0."
        )
    return indices


def _recognise(record: Record, options: ReadOptions) -> bool:
    return isinstance(record.get("sentence"), list) and "ner" in record


register_format(Format("w2ner", read, recognise_record=_recognise))
