"""A row, a seed and a fold -> a run, known by a fingerprint of all that it is trained from."""

import copy
import hashlib
import importlib.util
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import PathFinder
from itertools import product
from pathlib import Path
from typing import Any

from span_ner.common.files import sha256_of
from span_ner.comparison.folds import records_digest, split_folds, store_records
from span_ner.comparison.rows import Row, proposer_archive
from span_ner.corpora.sources import CORPUS_PREFIX, data_names, find_source
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.training.inputs import fingerprint

logger = logging.getLogger(__name__)

HOME = Path("runs", "compare")
SEED_KEYS = ("random_seed", "numpy_seed", "pytorch_seed")
_SCORED_DATA = {"dev": "validation_data_path", "test": "test_data_path"}


@dataclass
class Run:
    """One model to train. `proposer` is its first stage, if that must be trained before it."""

    name: str
    seed: int
    config: dict[str, Any]
    fingerprint: str
    inputs: str  # a digest of the files that it reads, as they were when it was planned
    splits: dict[str, dict[str, Any]]  # "dev" or "test" -> names, format, read_options, digests
    fold: int | None = None
    proposer: "Run | None" = None

    @property
    def title(self) -> str:
        return f"{self.name}, seed {self.seed}" + (f", fold {self.fold}" if self.fold else "")

    def folder(self, home: Path) -> Path:
        """The folder with this fingerprint, under whichever name it was started, or a new one."""
        own = f"seed{self.seed}-{f'fold{self.fold}-' if self.fold else ''}{self.fingerprint}"
        row = re.sub(r"[^\w+-]", "_", self.name.replace(" + ", "+"), flags=re.ASCII)[:120]
        return min(home.glob(f"*/{own}"), default=home / row / own)

    def inputs_have_changed(self) -> bool:
        return _inputs_digest(self.config, self.proposer, {}) != self.inputs

    @property
    def device(self) -> str:
        """The device that it trains and is scored on."""
        trainer = self.config.get("trainer", {})
        named = [
            *(callback.get("device") for callback in _moves(trainer)),
            *(self.config.get("distributed") or {}).get("cuda_devices", []),
            trainer.get("cuda_device"),
        ]
        return next((str(device) for device in named if device is not None), "auto")


class RunPlanner:
    """Reads each data set once, so missing or broken data is found before any training.

    With `folds`, the training data is cross-validated, and its folds are written below `home`.
    """

    def __init__(
        self, folds: int | None = None, home: Path = HOME, include_package: Sequence[str] = ()
    ) -> None:
        self.folds, self.home = folds, home
        self._code = [_code_digest(package) for package in sorted(include_package)]
        self._inputs: dict[str, str] = {}
        self._digests: dict[str, str | None] = {}
        self._fold_files: dict[str, tuple[list[str], str | None]] = {}
        self._said: set[str] = set()

    def runs(self, row: Row, seeds: int) -> list[Run]:
        """A run for each seed and fold. Seeds count on from the config's own."""
        if not data_names(row.config):
            raise UserError(
                f"{row.name} does not train with the span_ner dataset reader, so it cannot be "
                "compared. Build it on one of the templates."
            )
        if not row.proposer:
            _require_proposer(row)
        runs = []
        for offset, fold in product(range(seeds), range(1, self.folds + 1) if self.folds else [0]):
            first = None
            if row.proposer:
                first = self._run(f"{row.config_name} proposer", row.proposer, offset, fold, None)
            runs.append(self._run(row.name, row.config, offset, fold, first))
        return runs

    def _run(
        self, name: str, config: dict[str, Any], offset: int, fold: int, proposer: Run | None
    ) -> Run:
        config = config | {key: (config.get(key) or 0) + offset for key in SEED_KEYS}
        if fold:  # the test data is not read
            config |= {"test_data_path": None, "evaluate_on_test": False}
        settings = _without_device(config)  # before the folds, whose paths depend on `home`
        if fold:
            config = self._holding_out(config, fold)
        splits = {key: split for key in _SCORED_DATA if (split := self._split(config, key))}
        inputs = _inputs_digest(config, proposer, self._inputs)
        parts = [settings, inputs, self._code, proposer and proposer.fingerprint, fold, self.folds]
        seed = config["random_seed"]
        return Run(name, seed, config, _short_hash(parts), inputs, splits, fold or None, proposer)

    def _holding_out(self, config: dict[str, Any], fold: int) -> dict[str, Any]:
        """The config that trains on the other folds and has this one as its test data.

        The dev data becomes records too, so that no format or reading option is applied twice.
        """
        assert self.folds
        train = _names(config["train_data_path"]), config["dataset_reader"]
        dev = _names(config.get("validation_data_path")), _held_out_reader(config)
        if (key := json.dumps([train, dev], sort_keys=True)) not in self._fold_files:
            if not any(self._digest(name, train[1]) for name in train[0]):
                raise UserError(
                    f"{', '.join(train[0])} holds no entity, so it has no folds to score."
                )
            folder = self.home.resolve() / "folds"
            self._fold_files[key] = (
                [str(store_records(own, folder)) for own in split_folds(_read(*train), self.folds)],
                str(store_records(_read(*dev), folder)) if dev[0] else None,
            )
        files, dev_file = self._fold_files[key]
        return config | {
            "train_data_path": files[: fold - 1] + files[fold:],
            "validation_data_path": dev_file,
            "test_data_path": files[fold - 1],
            **{
                key: config[key] | {"format": "record", "read_options": {}}
                for key in ("dataset_reader", "validation_dataset_reader")
                if config.get(key)
            },
        }

    def _split(self, config: dict[str, Any], split: str) -> dict[str, Any] | None:
        names, reader = _names(config.get(_SCORED_DATA[split])), _held_out_reader(config)
        if not names:
            return None
        for name in names:
            try:
                find_source(name)
            except UserError as error:
                if not name.startswith(CORPUS_PREFIX):  # a path was typed, so it was meant
                    raise
                self._say(f"There will be no {split} scores. {error}")
                return None
        digests = [self._digest(name, reader) for name in names]
        if not any(digests):
            self._say(f"There will be no {split} scores: {', '.join(names)} holds no entity.")
            return None
        return {
            "names": names,
            "format": reader.get("format"),
            "read_options": reader.get("read_options"),
            "digests": digests,
        }

    def _digest(self, name: str, reader: dict[str, Any]) -> str | None:
        """A hash of the documents as they are read, or None if they hold no entity."""
        key = json.dumps([name, reader.get("format"), reader.get("read_options")], sort_keys=True)
        if key not in self._digests:
            documents = _read([name], reader)
            has_entities = any(document.entities for document in documents)
            self._digests[key] = records_digest(documents) if has_entities else None
        return self._digests[key]

    def _say(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            logger.warning(notice)


def _names(data_path: Any) -> list[str]:
    names = data_path if isinstance(data_path, list) else [data_path]
    return [str(name) for name in names if name]


def _held_out_reader(config: dict[str, Any]) -> dict[str, Any]:
    return config.get("validation_dataset_reader") or config["dataset_reader"]


def _read(names: list[str], reader: dict[str, Any]) -> list[Document]:
    how = reader.get("format"), reader.get("read_options")
    return [document for name in names for document in find_source(name, *how).read()]


def _short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _inputs_digest(config: dict[str, Any], proposer: Run | None, known: dict[str, str]) -> str:
    """Without the archive of a `proposer` that is still to be trained."""
    if proposer:
        config = config | {"model": config["model"] | {"proposer": None}}
    return fingerprint(config, known)


def _code_digest(package: str) -> list[str]:
    """Of the sources of a package that the user includes, which the working folder may hold."""
    name = package.partition(".")[0]
    spec = PathFinder.find_spec(name, ["."]) or importlib.util.find_spec(name)
    if spec is None:
        raise UserError(f"There is no package {name!r} to include. Check --include-package.")
    folders = spec.submodule_search_locations or ()
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return [sha256_of(file) for file in files or [Path(spec.origin or "")] if file.is_file()]


def _require_proposer(row: Row) -> None:
    archive = proposer_archive(row.config)
    if archive and not archive.is_file():
        raise UserError(
            f"{row.name} needs a trained proposer, and {archive} is not there. Run this first:\n"
            f"  {row.config['model']['proposer'].get('command')}\n"
            "Or name another with --set proposer_archive=PATH."
        )


def _without_device(config: dict[str, Any]) -> dict[str, Any]:
    """The config without its devices, so that rows from different GPUs go in one table."""
    config = copy.deepcopy(config)
    trainer = config.get("trainer", {})
    trainer.pop("cuda_device", None)
    for callback in _moves(trainer):
        trainer["callbacks"].remove(callback)
    if distributed := config.get("distributed"):
        distributed["cuda_devices"] = len(distributed.get("cuda_devices", []))
    return config


def _moves(trainer: dict[str, Any]) -> list[dict[str, Any]]:
    callbacks = trainer.get("callbacks") or []
    return [c for c in callbacks if isinstance(c, dict) and c.get("type") == "move"]
