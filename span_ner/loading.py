"""MODEL -> Tagger."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from span_ner.common.distribution import require_full_install
from span_ner.common.packages import import_packages
from span_ner.errors import UserError
from span_ner.processing.thresholds import Threshold
from span_ner.runtime.folder import is_exported
from span_ner.storage.classifiers import is_transformers_model, shown_name
from span_ner.storage.hub import find_model
from span_ner.storage.snapshot import Snapshot
from span_ner.tagger import Backend, Tagger


def load(
    model: str | Path,
    device: str | int | None = None,
    threshold: Threshold | str = None,
    flat: bool = False,
    batch_size: int | None = None,
    include_package: Sequence[str] = (),
    overrides: str | dict[str, Any] = "",
    weights_file: str | None = None,
    line_breaks: str | None = None,
) -> Tagger:
    """Load an archive, a run folder, an export or a transformers token classifier.

    `model` is a path, a URL or a Hugging Face name.
    `device` is `auto`, `cpu`, `mps` or a GPU's number; by default `SPAN_NER_DEVICE`, or `auto`.
    `include_package`, `overrides` and `weights_file` are AllenNLP's flags. For the rest, see
    `Tagger`.
    """
    path = find_model(model)
    files, weights = Snapshot.of(path), Snapshot.of(Path(weights_file)) if weights_file else None
    backend = load_backend(path, device, include_package, overrides, weights_file)
    tagger = Tagger(backend, threshold, flat, batch_size, line_breaks)
    changes = json.dumps(overrides) if overrides and isinstance(overrides, dict) else overrides
    tagger.stored = _StoredModel(files, device, tuple(include_package), str(changes or ""), weights)
    return tagger


def load_backend(
    path: Path,
    device: str | int | None,
    include_package: Sequence[str],
    overrides: str | dict[str, Any],
    weights_file: str | None,
) -> Backend:
    """The back end that runs the model at `path`."""
    if is_exported(path):
        from span_ner.runtime.backend import OnnxBackend

        if overrides or weights_file:
            raise UserError(
                f"{path} is exported, so its config and weights are fixed. "
                "Give --overrides or --weights-file to allennlp export."
            )
        return OnnxBackend(path, device, include_package)

    require_full_install(f"{path} is not exported, and so")
    if is_transformers_model(path):
        from span_ner.predictors.classifier_backend import ClassifierBackend

        if overrides or weights_file:
            raise UserError(
                f"{shown_name(path)} is a transformers model. "
                "--overrides and --weights-file are for archives."
            )
        return ClassifierBackend(path, device)

    from span_ner.predictors import archives

    import_components(include_package)
    return archives.load_backend(path, device, overrides, weights_file)


@dataclass(unsafe_hash=True)
class _StoredModel:
    files: Snapshot
    device: str | int | None
    include_package: tuple[str, ...]
    overrides: str
    weights: Snapshot | None

    def backend(self) -> Backend:
        return _shared_backend(self, os.getpid())


@lru_cache(maxsize=4)
def _shared_backend(model: _StoredModel, process: int) -> Backend:
    """A worker that is sent one tagger with each of its tasks loads it once."""
    weights = str(model.weights.path) if model.weights else None
    return load_backend(
        model.files.path, model.device, model.include_package, model.overrides, weights
    )


def import_components(include_package: Sequence[str] = ()) -> None:
    """Register our components, then the user's: `.allennlp_plugins` and the named packages."""
    from allennlp.common.plugins import import_plugins

    import_plugins()
    import_packages(include_package)
