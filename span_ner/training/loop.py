"""Runs AllenNLP's `train_model`, and explains its failures."""

import re
from pathlib import Path
from typing import Any

from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from torch.multiprocessing import ProcessRaisedException

from span_ner.errors import UserError
from span_ner.training.quiet import quiet_training, stock_logging, variables


def run_loop(config: dict[str, Any], folder: Path, **options: Any) -> None:
    """`options` go to `train_model`."""
    logs = quiet_training() if config.get("type") == "span_ner" else stock_logging()
    try:
        # A spawned worker would import modules of the standard library from the working folder.
        with logs, variables(PYTHONSAFEPATH="1"):
            train_model(Params(config), str(folder), **options)
    except ConfigurationError as error:
        raise UserError(_explain(error.message, folder)) from error
    except ProcessRaisedException as error:
        ours = re.search(r"(?s).*^[\w.]*(?:UserError|ConfigurationError): (.*)", str(error), re.M)
        if ours is None:
            raise
        raise UserError(_explain(ours[1].strip(), folder)) from error
    except ValueError as error:
        if "nan loss" not in str(error):
            raise
        raise UserError(
            f"The loss became NaN, so training stopped. The best weights so far stay in {folder}. "
            "Lower learning_rate or encoder_learning_rate."
        ) from error


def _explain(message: str, folder: Path) -> str:
    if extra := re.match(r"Extra parameters passed to (.+?): \{'([^']*)'", message):
        return (
            f"The config has the key {extra[2]!r}, which {extra[1]} does not take. "
            "Check its spelling."
        )
    if "does not match the configuration we're recovering from" in message:
        return (
            f"The config differs from {folder / 'config.json'}. To recover, give the same config, "
            "flags and variables as before."
        )
    return message
