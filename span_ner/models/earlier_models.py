"""The models that training went on from, stored whole, which go on deciding their own labels.

`assets/earlier/N` is a model as it was stored, with a list of the labels that it still decides.
"""

import filecmp
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.models.archival import get_weights_path

from span_ner.dataset_readers.fields import LABELS
from span_ner.errors import UserError
from span_ner.storage.archives import opened
from span_ner.storage.assets import EARLIER, asset, asset_path, earlier_folders
from span_ner.storage.hub import find_model

_DECIDED = "labels.json"


def deciding_models(folder: Path) -> dict[Path, list[str]]:
    """A stored model's earlier ones, oldest first, and then itself -> the labels of each."""
    decided = {each: json.loads((each / _DECIDED).read_bytes()) for each in earlier_folders(folder)}
    kept = {label for labels in decided.values() for label in labels}
    labels = Vocabulary.from_files(folder / "vocabulary").get_index_to_token_vocabulary(LABELS)
    return decided | {folder: [label for _, label in sorted(labels.items()) if label not in kept]}


def load_earlier_models(
    serialization_dir: str | None, archive: str, kept_labels: list[str]
) -> list[tuple[Any, list[str]]]:
    """Each model, with its labels. A new run first copies those of `archive` that it needs."""

    def copy(draft: Path) -> None:
        with opened(find_model(archive)) as source:
            for folder, labels in deciding_models(source).items():
                if kept := [label for label in labels if label in kept_labels]:
                    _check_vectors(folder, asset_path(serialization_dir, ""), archive)
                    _copy_model(folder, draft / str(len(list(draft.iterdir()))), kept)

    run = asset(serialization_dir, EARLIER, copy).parent.parent
    models = []
    for folder in earlier_folders(run):
        config = Params(json.loads((folder / "config.json").read_bytes()))
        model = Model.load(config, folder, get_weights_path(folder)).requires_grad_(False).eval()
        models.append((model, json.loads((folder / _DECIDED).read_bytes())))
    if sorted(label for _, labels in models for label in labels) != sorted(kept_labels):
        raise UserError(f"The earlier model does not have all of {', '.join(kept_labels)}.")
    return models


def _copy_model(source: Path, folder: Path, labels: Sequence[str]) -> None:
    """Without its own earlier models, which are copied beside it."""
    shutil.copytree(source / "vocabulary", folder / "vocabulary", ignore=_hidden)
    shutil.copytree(
        source / "assets",
        folder / "assets",
        ignore=lambda place, names: [*_hidden(place, names), EARLIER],
    )
    shutil.copyfile(get_weights_path(source), folder / "weights.th")
    config = json.loads((source / "config.json").read_bytes())
    for key in ("earlier", "metrics"):
        config["model"].pop(key, None)
    (folder / "config.json").write_text(json.dumps(config, indent=4))
    (folder / _DECIDED).write_text(json.dumps(labels))


def _hidden(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(".")]


def _check_vectors(source: Path, assets: Path, archive: str) -> None:
    """The run's reader looks the words up for every model."""
    for table in source.glob("assets/vectors-*/*"):
        if not any(filecmp.cmp(table, own) for own in assets.glob(f"vectors-*/{table.name}")):
            raise UserError(
                f"{archive} has other word vectors than this config, so its labels cannot be kept. "
                "Give the vectors that it was trained with, or set keep_labels=false."
            )
