"""Edits to how a config becomes a constructor's arguments."""

from upstream.patching import Edit, Replace, add_import, insert_before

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
    Edit(
        "The trainer took any key in silence, so a misspelt one changed nothing.",
        insert_before(
            "allennlp/training/gradient_descent_trainer.py",
            '        if "run_sanity_checks" in kwargs:\n',
            '        Params({k: v for k, v in kwargs.items() if k != "run_sanity_checks"})'
            '.assert_empty("the trainer")\n',
        ),
        add_import(
            "allennlp/training/gradient_descent_trainer.py",
            "from allennlp.common.params import Params",
        ),
    ),
)
