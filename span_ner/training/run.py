"""Runs AllenNLP's `train_model`, after the checks that are cheap, and explains its failures."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from torch.multiprocessing import ProcessRaisedException

from span_ner.errors import UserError
from span_ner.loading import import_components
from span_ner.training.checks import check_config
from span_ner.training.continuation import with_earlier_layers
from span_ner.training.quiet import quiet_training, stock_logging
from span_ner.training.recovery import config_to_recover


def train(
    config: dict[str, Any],
    folder: Path,
    recover: bool = False,
    include_package: Sequence[str] = (),
    **options: Any,
) -> None:
    """Train into `folder`. `options` go to `train_model`."""
    import_components(include_package)
    check_config(config)
    config = with_earlier_layers(config)
    recover = recover and (folder / "config.json").exists()
    if recover:
        config = config_to_recover(config, folder)
    try:
        with quiet_training() if config.get("type") == "span_ner" else stock_logging():
            train_model(
                Params(config),
                str(folder),
                recover=recover,
                include_package=list(include_package),
                **options,
            )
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
