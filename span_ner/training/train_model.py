"""The top-level `type` of the templates, and how it keeps AllenNLP's log off the screen."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params, Tqdm
from allennlp.common.util import is_global_primary

_VARIABLE = "SPAN_NER_QUIET_TRAINING"  # in the environment, so that distributed workers see it
_stock_tqdm = Tqdm.tqdm


@contextmanager
def quiet_training() -> Iterator[None]:
    """Wraps `train_model`, and undoes what that does to the logging of this process."""
    root = logging.getLogger()
    handlers, level, excepthook = list(root.handlers), root.level, sys.excepthook
    added = {_VARIABLE: "1"} | {"ALLENNLP_LOG_LEVEL": "CRITICAL"}
    before = {name: os.environ.get(name) for name in added}
    os.environ.update(added)
    Tqdm.tqdm = partial(_stock_tqdm, disable=True)  # type: ignore[method-assign]
    try:
        yield
    finally:
        Tqdm.tqdm = _stock_tqdm  # type: ignore[method-assign]
        for name, value in before.items():
            os.environ.pop(name)
            if value is not None:
                os.environ[name] = value
        for handler in set(root.handlers) - set(handlers):
            handler.close()
        logging.getLogger("tqdm").handlers.clear()
        root.handlers[:], sys.excepthook = handlers, excepthook
        root.setLevel(level)


@TrainModel.register("span_ner", constructor="from_partial_objects")
class SpanTrainModel(TrainModel):
    """Every worker builds this before anything else."""

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> TrainModel:  # type: ignore[override]
        if os.environ.get(_VARIABLE):
            _log_to_file_only()
        if not params.params.get("evaluate_on_test"):
            params.pop("test_data_path", None)  # or AllenNLP would read it, for nothing
        trainer = params.params.get("trainer", {})
        if not torch.cuda.is_available() or trainer.get("cuda_device") == -1:
            trainer.pop("use_amp", None)  # AllenNLP's mixed precision is for GPUs
        return super().from_params(params, *args, **extras)


def _log_to_file_only() -> None:
    Tqdm.tqdm = partial(_stock_tqdm, disable=True)  # type: ignore[method-assign]
    root = logging.getLogger()
    root.handlers[:] = [h for h in root.handlers if isinstance(h, logging.FileHandler)]
    root.setLevel(logging.INFO)
    for handler in root.handlers:
        handler.setLevel(logging.INFO)
    ours = logging.getLogger("span_ner")
    if is_global_primary() and not ours.handlers:
        ours.addHandler(logging.StreamHandler(sys.stderr))
