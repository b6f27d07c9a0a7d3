"""A stopped run goes on only with the config and the inputs that it began with."""

import json
import logging
from pathlib import Path
from typing import Any

from span_ner.common.outputs import atomic_write
from span_ner.errors import UserError
from span_ner.training.inputs import data_digests, input_digests
from span_ner.training.replacement import final_folder
from span_ner.training.run_files import INPUTS
from span_ner.training.run_record import RUN_RECORD, recipes_digest

logger = logging.getLogger(__name__)


def record_inputs(config: dict[str, Any], folder: Path) -> None:
    """Store the digests of a run's inputs; if it has some, refuse inputs that differ.

    A run that an earlier release began has none, so it is held to those that it goes on with.
    """
    digests = input_digests(config)
    if not (folder / INPUTS).is_file():
        with atomic_write(folder / INPUTS) as file:
            json.dump(digests, file, indent=2)
    elif changed := _changed(digests, folder):
        raise UserError(
            f"The run in {final_folder(folder)} cannot go on: {changed} changed since it began. "
            "Put that back, or start again with --force."
        )


def check_finished(config: dict[str, Any], folder: Path) -> None:
    """A finished run does not pass for one on other data."""
    if (folder / INPUTS).is_file() and (changed := _changed(data_digests(config), folder)):
        raise UserError(
            f"The run in {folder} is finished, but {changed} changed since. "
            "Name another folder with -s, or replace it with --force."
        )


def _changed(digests: dict[str, str], folder: Path) -> str:
    stored = json.loads((folder / INPUTS).read_bytes())
    return " and ".join(
        role for role in digests if stored.get(role, digests[role]) != digests[role]
    )


def config_to_recover(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The run's own, if span_ner has changed what the same command gives. Otherwise `config`.

    AllenNLP then refuses a config that differs from the run's.
    """
    from allennlp.common import Params

    stored = json.loads((folder / "config.json").read_bytes())
    old, new = (Params(each).as_flat_dict() for each in (stored, config))
    changed = sorted(key for key in old | new if old.get(key, ...) != new.get(key, ...))
    if changed == ["trainer.cuda_device"] and changed[0] not in old and "type" not in old:
        return stored  # SPAN_NER_DEVICE did not always reach a config with no template
    if not changed or any("_data_path" in key for key in changed) or not _has_other_recipes(folder):
        return config
    logger.warning(
        "This run began with another release's recipes, so it goes on with its own config.json. "
        f"Yours differs in {', '.join(changed)}."
    )
    return stored


def _has_other_recipes(folder: Path) -> bool:
    record = folder / RUN_RECORD
    return record.is_file() and json.loads(record.read_bytes()).get("recipes") != recipes_digest()
