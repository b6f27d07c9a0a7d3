"""Parquet files as records, with the tag names that Hugging Face stores in them."""

import base64
import json
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from span_ner.errors import UserError
from span_ner.formats.files.text import check_expansion, first_bytes
from span_ner.formats.shared.notes import quote


def is_parquet(path: str | Path) -> bool:
    return first_bytes(path, 4) == b"PAR1"


def read_rows(path: str | Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row as JSON values, after its place."""
    with _open(path) as file:
        names = Counter(file.schema_arrow.names)
        if twice := [name for name in names if names[name] > 1]:
            raise UserError(f"{path} has two columns named {quote(twice[0])}. Rename one.")
        batches = map(_without_nanoseconds, file.iter_batches(batch_size=256))
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield f"{path}, row {number}", _as_json(row)


def stored_label_names(path: str | Path, column: str) -> list[str] | None:
    with _open(path) as file:
        metadata = file.schema_arrow.metadata or {}
    try:
        feature = json.loads(metadata[b"huggingface"])["info"]["features"][column]
        names = (feature[0] if isinstance(feature, list) else feature["feature"])["names"]
        return [str(name) for name in names]
    except (LookupError, TypeError, ValueError, RecursionError):
        return None


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):  # Hive and Impala store their strings so
        try:
            return value.decode()
        except UnicodeError:
            return {"base64": base64.b64encode(value).decode()}
    return str(value)


def _without_nanoseconds(batch: Any) -> Any:
    """Python's times end at microseconds. A column of finer ones becomes strings."""
    import pyarrow

    for index, field in enumerate(batch.schema):
        if "[ns" in str(field.type):
            try:
                column = batch[index].cast(_retyped(field.type, as_strings=False))
            except pyarrow.ArrowInvalid:  # it would lose digits
                column = batch[index].cast(_retyped(field.type, as_strings=True))
            batch = batch.set_column(index, field.name, column)
    return batch


def _retyped(kind: Any, as_strings: bool) -> Any:
    """The type, with microseconds or strings wherever it has nanoseconds."""
    import pyarrow

    def inner(field: Any) -> Any:
        return field.with_type(_retyped(field.type, as_strings))

    if pyarrow.types.is_struct(kind):
        return pyarrow.struct(map(inner, kind))
    if pyarrow.types.is_map(kind):
        return pyarrow.map_(inner(kind.key_field), inner(kind.item_field))
    if hasattr(kind, "value_field"):
        return pyarrow.large_list(inner(kind.value_field))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if as_strings:
        return pyarrow.string()
    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.time64("us") if pyarrow.types.is_time(kind) else pyarrow.duration("us")


@contextmanager
def _open(path: str | Path) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(Path(path)) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            check_expansion(path, Path(path).stat().st_size, max(unpacked, file.metadata.num_rows))
            yield file
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise UserError(f"{path} is a damaged Parquet file ({error}). Get it again.") from None
