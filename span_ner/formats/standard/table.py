"""`--to table`: a row for each entity, beside the other columns of its document."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.table_writers import (
    TABLE_SUFFIXES,
    OutputTable,
    TableWriter,
    column_type,
    kind_of,
)
from span_ner.formats.format import Format, Writer, register_format
from span_ner.formats.shared.losses import is_copy_of_text
from span_ner.formats.shared.notes import Notes

if TYPE_CHECKING:
    import pandas

_ENTITY_COLUMNS = {"start": int, "end": int, "label": str, "text": str, "score": float}

Cells = list[tuple[Any, ...]]  # of the table's own columns, for each of a document's rows


def write(documents: Iterable[Document], write_table: TableWriter, notes: Notes) -> None:
    """Write the documents' entities as a table."""
    with _table(documents, _ENTITY_COLUMNS, _entity_cells) as table:
        write_table(table, notes)


def write_texts(documents: Iterable[Document], write_table: TableWriter, notes: Notes) -> None:
    """Write a table with a row for each document: its id, its text and its other columns."""
    with _table(documents, {"text": str}, lambda document: [(document.text,)]) as table:
        write_table(replace(table, runs_on=True), notes)


def to_dataframe(documents: Document | Iterable[Document]) -> "pandas.DataFrame":
    """A pandas DataFrame with a row for each entity, and the columns of `--to table`.

    A document with no `id` gets its position among the documents, counted from 0.
    """
    try:
        import pandas
    except ImportError:
        raise UserError("to_dataframe needs pandas. Install it: pip install pandas") from None

    documents = [documents] if isinstance(documents, Document) else documents
    with _table(documents, _ENTITY_COLUMNS, _entity_cells) as table:
        frame = pandas.DataFrame(table.rows, columns=list(table.columns), dtype=object)
    # Inferred too, a column of long ids with one missing would be rounded to floats.
    numbers = [name for name, kind in table.columns.items() if kind is not str]
    frame[numbers] = frame[numbers].infer_objects()
    return frame.astype({"start": int, "end": int, "label": str, "text": str, "score": float})


def _entity_cells(document: Document) -> Cells:
    return [(*entity.key, entity.text, entity.score) for entity in document.entities]


@contextmanager
def _table(
    documents: Iterable[Document], own: dict[str, type], cells_of: Callable[[Document], Cells]
) -> Iterator[OutputTable]:
    """The documents' table. Any of them may add a column, so its rows wait on disk."""
    kinds: dict[str, set[type]] = {"id": set()}
    saved = 0
    with tempfile.TemporaryFile() as spool:
        for position, document in enumerate(documents):
            values = {**document.extra, "id": position if document.id is None else document.id}
            for key, value in values.items():
                if key in kinds or not is_copy_of_text(value, document):
                    found = kinds.setdefault(key, set())
                    if value is not None:
                        found.add(kind_of(value))
            if cells := cells_of(document):
                pickle.dump((values, cells), spool)
                saved += 1
        spool.seek(0)
        yield OutputTable(_columns(own, kinds), _rows(spool, saved, list(kinds)[1:]))


def _columns(own: dict[str, type], kinds: dict[str, set[type]]) -> dict[str, type]:
    """The table's own columns, then the input's, which are renamed if a name is taken."""
    columns = {"id": column_type(kinds["id"]), **own}
    for key in list(kinds)[1:]:
        name = str(key)
        while name in columns or (name != key and name in kinds):
            name = f"input_{name}"
        columns[name] = column_type(kinds[key])
    return columns


def _rows(spool: IO[bytes], documents: int, keys: list[str]) -> Iterator[list[Any]]:
    for _ in range(documents):
        values, cells = pickle.load(spool)
        others = [values.get(key) for key in keys]
        yield from ([values["id"], *row, *others] for row in cells)


register_format(Format("table", writer=Writer(write, ".csv", "table", default_for=TABLE_SUFFIXES)))
