"""Texts in a column of a CSV, TSV or Excel file: a document a row, with the other cells kept."""

from collections.abc import Iterator
from pathlib import Path

from span_ner.document import Document
from span_ner.formats.files.tables import Table, read_tables
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.shared.notes import Notes, quote_keys
from span_ner.formats.shared.options import ReadOptions

# A column may not take a key of the document record.
_RESERVED = {"id", "text", "entities", "sentences", "word_offsets", "annotated_labels"}


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    found: list[tuple[Table, str]] = options.layout  # each table of texts, and their column
    text_columns = {table.sheet: column for table, column in found}
    id_columns = {table.sheet: table.find_column("id") for table, _ in found}
    for table, column in found:
        for hidden in (
            name for name in table.hidden if name not in (column, id_columns[table.sheet])
        ):
            notes.ignore("hidden columns", f"{quote_keys(hidden)} in {path}")
    if not found:
        return
    for table, place, row in read_tables(path, options, notes, [table for table, _ in found]):
        text = str(row.pop(text_columns[table.sheet]))
        if (id := row.pop(id_columns[table.sheet] or "", "")) == "":
            sheet = f"{table.sheet}:" if len(found) > 1 else ""
            id = f"{path}:{sheet}{place.split()[-1]}"
        # A column with no heading goes by its number. Empty, it is the margin of the table.
        nameless = (name for n, name in enumerate(table.columns, 1) if name == str(n))
        margin = [name for name in nameless if row.get(name) == ""]
        kept = (name for name in row if name not in table.hidden + margin)
        extra = {f"input_{name}" if name in _RESERVED else name: row[name] for name in kept}
        yield Document(text, id=id, extra=extra)


register_format(Format("spreadsheet", read, rank=Rank.TEXTS, has_entities=False))
