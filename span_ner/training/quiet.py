"""Sends AllenNLP's own log to the run's log file alone, and hides its progress bars."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from allennlp.common import Tqdm
from allennlp.common.util import is_global_primary

_VARIABLE = "SPAN_NER_QUIET_TRAINING"  # in the environment, so that distributed workers see it
_stock_tqdm = Tqdm.tqdm


@contextmanager
def stock_logging() -> Iterator[None]:
    """Wraps `train_model`, and undoes what that does to the logging of this process."""
    root, ours = logging.getLogger(), logging.getLogger("span_ner")
    own_handlers = list(ours.handlers)
    handlers, level, excepthook = list(root.handlers), root.level, sys.excepthook
    try:
        yield
    finally:
        for handler in set(root.handlers) - set(handlers):
            with suppress(OSError):
                handler.close()
        logging.getLogger("tqdm").handlers.clear()
        root.handlers[:], sys.excepthook = handlers, excepthook
        root.setLevel(level)
        ours.handlers[:] = own_handlers


@contextmanager
def quiet_training() -> Iterator[None]:
    """As `stock_logging`, with nothing of AllenNLP's on the screen."""
    # AllenNLP logs to standard output until `log_to_file_only` runs, so it starts out silent.
    Tqdm.tqdm = partial(_stock_tqdm, disable=True)
    try:
        with variables(**{_VARIABLE: "1"}, ALLENNLP_LOG_LEVEL="CRITICAL"), stock_logging():
            yield
    finally:
        Tqdm.tqdm = _stock_tqdm


@contextmanager
def variables(**added: str) -> Iterator[None]:
    """Set environment variables for a while, for this process and the workers that it starts."""
    before = {name: os.environ[name] for name in added if name in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
        os.environ.update(before)


def log_to_file_only() -> None:
    """Run by each worker once AllenNLP has set up its logging. Acts only in `quiet_training`."""
    if not os.environ.get(_VARIABLE):
        return
    Tqdm.tqdm = partial(_stock_tqdm, disable=True)
    root = logging.getLogger()
    root.handlers[:] = [h for h in root.handlers if isinstance(h, logging.FileHandler)]
    root.setLevel(logging.INFO)
    logging.getLogger("allennlp.common.params").disabled = False  # as `evaluate` leaves it
    for handler in root.handlers:
        handler.setLevel(logging.INFO)
        # A full disk is reported once, by the write that matters, and not by every log line.
        handler.handleError = lambda record: None  # type: ignore[method-assign]
    ours = logging.getLogger("span_ner")
    if is_global_primary() and not ours.handlers:
        ours.addHandler(logging.StreamHandler(sys.stderr))
