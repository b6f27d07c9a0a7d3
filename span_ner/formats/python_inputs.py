"""What a program gives a tagger: strings, documents, records, or a table's column of them."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, runtime_checkable

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.standard.json_texts import lists_entities
from span_ner.formats.standard.record import from_record, without_arrays

Input = str | Document | dict[str, Any]

_LIST_KEYS = ("tokens", "sentence", "sentences", "word_offsets", "annotated_labels")


@runtime_checkable
class _Table(Protocol):
    """A data frame of pandas, Polars or Arrow, which iterates over columns, not rows."""

    columns: Any
    shape: Any


@runtime_checkable
class _PandasColumn(Protocol):
    def __iter__(self) -> Iterator[Any]: ...
    def isna(self) -> Iterable[bool]: ...


def each_input(texts: Any) -> Iterable[Input]:
    """Refuse what would iterate as something other than its texts, and fill a column's gaps."""
    if isinstance(texts, str | dict | Document):
        raise UserError("pipe takes many texts. For one, call tag.")
    if isinstance(texts, _Table):
        names = [name for name in texts.columns if isinstance(name, str | int)]
        example = "text" if "text" in names or not names else names[0]
        raise UserError(
            f"pipe takes a column, not a whole {type(texts).__name__}: pipe(table[{example!r}])."
        )
    if isinstance(texts, _PandasColumn):
        return ("" if gap else cell for cell, gap in zip(texts, texts.isna(), strict=True))
    return texts


def as_document(text: Input, with_entities: bool = False) -> Document:
    """The input as a document. A record's entities are read only if asked for."""
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        return Document(text)
    if isinstance(text, dict):
        record = {key: value for key, value in text.items() if key != "entities"}
        words = {key: without_arrays(record[key]) for key in _LIST_KEYS if key in record}
        if with_entities and lists_entities(given := without_arrays(text.get("entities"))):
            record["entities"] = given
        return from_record(record | words)
    raise UserError(f"Give a string, a Document or a record to tag, not {type(text).__name__}.")
