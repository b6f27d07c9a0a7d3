"""`span_ner.train`: data in, and a trained tagger out."""

import json
from itertools import count
from pathlib import Path
from typing import Any

from span_ner.common.files import shipped_folder
from span_ner.common.scratch import scratch_folder
from span_ner.corpora.in_memory import Data, as_paths
from span_ner.corpora.named import locate
from span_ner.errors import UserError
from span_ner.loading import load
from span_ner.tagger import Tagger
from span_ner.training import run
from span_ner.training.configs import load_config


def train(
    data: Data | None,
    dev: Data | None = None,
    *,
    config: str | Path = "cpu/custom",
    output: str | Path | None = None,
    **fields: Any,
) -> Tagger:
    """Train a model, and give it as a tagger.

    data, dev: paths, documents, records, a pandas frame or a `datasets.Dataset`. A folder of train
        and dev files gives both. With no dev data, the last epoch is kept. A student that has only
        a teacher takes None.
    config: a recipe's name, or a Jsonnet file.
    output: the run's folder; by default a new one under `runs/`.
    fields: as `--set` takes them, such as `epochs=3`.
    """
    recipe = _recipe(config)
    if isinstance(data, str | Path) and (splits := _split_files(Path(data))):
        data, dev = splits["train"], splits.get("dev") if dev is None else dev
    with scratch_folder() as scratch:
        paths: dict[str, Any] = {"train_data": None, "dev_data": None, "test_data": None}
        for name, given in (("train_data", data), ("dev_data", dev)):
            if given is not None:
                found = as_paths(given, scratch, name)
                paths[name] = found[0] if len(found) == 1 else found
        settings = [f"{k}={json.dumps(v, default=str)}" for k, v in (paths | fields).items()]
        resolved = load_config(recipe, settings=settings)
        folder = _new_folder(recipe.stem) if output is None else Path(output)
        run.train(resolved, folder)
    device = fields.get("device")
    return load(folder, device=None if device is None else str(device).split(",")[0])


def _recipe(config: str | Path) -> Path:
    """A project's own copy of a recipe comes before the shipped one."""
    if Path(config).suffix:
        return Path(config)
    own = Path("training_config", f"{config}.jsonnet")
    shipped = shipped_folder("training_config") / f"{config}.jsonnet"
    return shipped if shipped.is_file() and not own.is_file() else own


def _split_files(folder: Path) -> dict[str, Path]:
    """The train and dev files of a folder that `convert --split` wrote, or one like it."""
    found = {}
    for split in ("train", "dev") if folder.is_dir() else ():
        try:
            found[split] = locate("custom", split, folder).path
        except UserError:
            break
    return found


def _new_folder(name: str) -> Path:
    folders = (Path("runs", f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())
