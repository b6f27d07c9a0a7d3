"""A config -> a finished run. Mistakes that are cheap to find are found before torch loads."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from span_ner.common.scratch import scratch_folder
from span_ner.corpora.sources import data_names, find_source
from span_ner.errors import UserError
from span_ner.loading import import_components
from span_ner.storage.stock_transformers import section
from span_ner.training.recovery import check_finished, config_to_recover, record_inputs
from span_ner.training.run_files import CONFIG, is_finished
from span_ner.training.run_folder import claim

logger = logging.getLogger(__name__)


class MissingCorpusError(UserError):
    """A recipe's corpus is not in the data folder."""


def train(
    config: dict[str, Any],
    folder: str | Path,
    *,
    recover: bool = False,
    force: bool = False,
    dry_run: bool = False,
    include_package: Sequence[str] = (),
    **options: Any,
) -> None:
    """Train a plain config into `folder`. `options` go to AllenNLP's `train_model`.

    recover: go on with the run that was stopped there, if there is one.
    force: replace the run that is there, once the new one is whole. A config that continues from
        that run needs no force. A run that the config reads from is kept, in `earlier/`.
    dry_run: read the data and build the model, but do not train, and leave `folder` alone.
    """
    folder = Path(folder)
    if recover and force:
        raise UserError("--recover goes on with a run and --force replaces it. Choose one.")
    _check_data(config)
    _check_proposer(config)
    if dry_run:
        with scratch_folder() as scratch:
            _train_in(scratch, config, include_package, dry_run=True, **options)
        return
    with claim(folder, config, recover, force) as place:
        if is_finished(place):
            check_finished(config, place)
            logger.info(f"The run in {folder} is finished already.")
            return
        logger.info(f"Training into {folder}; the full log is {place / 'out.log'}")
        if place != folder:
            logger.info("The earlier run stays as it is until this one is whole.")
        try:
            _train_in(place, config, include_package, **options)
        except KeyboardInterrupt:
            flag = "put --recover in place of --force" if force else "add --recover"
            logger.info(f"\nTo go on from the last checkpoint in {folder}, {flag}.")
            raise


def _train_in(
    folder: Path, config: dict[str, Any], include_package: Sequence[str], **options: Any
) -> None:
    """Go on with the run in `folder`, or begin one if it is empty."""
    from span_ner.training.checks import check_config
    from span_ner.training.loop import run_loop
    from span_ner.training.settling import settle

    import_components(include_package)
    check_config(config)
    recover = (folder / CONFIG).exists()
    if recover:
        config = config_to_recover(settle(config, folder), folder)
    record_inputs(config, folder)
    run_loop(config, folder, recover=recover, include_package=list(include_package), **options)


def _check_data(config: dict[str, Any]) -> None:
    for name in data_names(config):
        try:
            find_source(name)
        except UserError as error:
            if not re.match(r"corpus:(?!custom/)", name):
                raise
            raise MissingCorpusError(str(error)) from error


def _check_proposer(config: dict[str, Any]) -> None:
    proposer = section(config, "model", "proposer")
    if proposer.get("type") == "trained":
        archive = Path(proposer.get("archive", ""))
        if not (archive / "model.tar.gz" if archive.is_dir() else archive).is_file():
            raise UserError(
                f"The second stage needs a trained proposer, and {archive} is not there. Run "
                f"this first:\n  {proposer.get('command')}\n"
                "Or name another with --set proposer_archive=PATH."
            )
