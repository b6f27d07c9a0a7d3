"""Edits to how constructors' annotations are read."""

from upstream.patching import Edit, Replace, add_import

FROM_PARAMS = "allennlp/common/from_params.py"

EDITS = (
    Edit(
        "An argument annotated `X | None` was handed its raw config, and not an X.",
        add_import(FROM_PARAMS, "from typing import get_origin"),
        add_import(FROM_PARAMS, "from types import UnionType"),
        Replace(
            FROM_PARAMS,
            "    if origin == Union:\n        return Union[",
            "    if get_origin(annotation) in (Union, UnionType):\n        return Union[",
        ),
    ),
)
