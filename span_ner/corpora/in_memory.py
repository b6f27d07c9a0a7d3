"""Annotated data that a Python program holds, as a file for the readers that every command uses."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from span_ner.common.outputs import atomic_write
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.standard.record import to_record, without_arrays

# A path or several; documents; records of any format; a pandas frame; or a `datasets.Dataset`.
Data = str | Path | Iterable[Any]


def as_paths(data: Data, scratch: Path, name: str) -> list[str]:
    """Paths stay as they are. Anything else is saved in `scratch`, a record on each line."""
    if isinstance(data, str | Path):
        return [str(data)]
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise UserError(
            f"{name} is a {type(data).__name__}. Give a path, a list of documents or records, "
            "a pandas frame, or one split of a Dataset."
        )
    rows = list(_rows(data))
    if not rows:
        raise UserError(f"{name} is empty.")
    if all(isinstance(row, str | Path) for row in rows):
        return list(map(str, rows))
    if _is_frame(data) and not any(isinstance(v, list | dict) for r in rows for v in r.values()):
        path = scratch / f"{name}.csv"  # a row for each word or entity
        with atomic_write(path) as file:
            data.convert_dtypes().to_csv(file, index=False)  # type: ignore[union-attr]
    else:
        path = scratch / f"{name}.jsonl"
        with atomic_write(path) as file:
            file.writelines(json.dumps(row, default=str) + "\n" for row in rows)
    return [str(path)]


def _rows(data: Any) -> Iterator[Any]:
    if _is_frame(data):
        yield from map(
            without_arrays, data.astype(object).where(data.notna(), None).to_dict("records")
        )
    elif isinstance(features := getattr(data, "features", None), Mapping):
        yield from (_with_class_names(row, features) for row in data.with_format(None))
    else:
        yield from (to_record(r) if isinstance(r, Document) else without_arrays(r) for r in data)


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "convert_dtypes")


def _with_class_names(value: Any, feature: Any) -> Any:
    """A Dataset's value, with the name of each `ClassLabel` in place of its number."""
    if isinstance(value, list):
        inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
        return [_with_class_names(item, inner) for item in value]
    if isinstance(value, dict) and isinstance(
        fields := getattr(feature, "feature", feature), Mapping
    ):
        return {key: _with_class_names(item, fields[key]) for key, item in value.items()}
    if isinstance(value, int) and hasattr(feature, "int2str"):
        if value < 0:
            raise UserError(f"The Dataset has the class {value}, which marks a row as unlabelled.")
        return feature.int2str(value)
    return value
