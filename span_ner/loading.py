"""MODEL -> Tagger."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from span_ner.common.distribution import require_full_install
from span_ner.common.packages import import_packages
from span_ner.errors import UserError
from span_ner.processing.thresholds import Threshold
from span_ner.runtime.folder import is_exported
from span_ner.storage.hub import find_model
from span_ner.tagger import Tagger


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
    """Load an archive, a run folder, an exported folder, a URL or a Hugging Face name.

    `device` is `auto`, `cpu`, `mps` or a GPU's number; by default `SPAN_NER_DEVICE`, or `auto`.
    `include_package`, `overrides` and `weights_file` are AllenNLP's flags. For the rest, see
    `Tagger`.
    """
    path = find_model(model)
    if is_exported(path):
        from span_ner.runtime.backend import OnnxBackend

        if overrides or weights_file:
            raise UserError(
                f"{path} is exported, so its config and weights are fixed. "
                "Give --overrides or --weights-file to allennlp export."
            )
        backend = OnnxBackend(path, device, include_package)
        return Tagger(backend, threshold, flat, batch_size, line_breaks)

    require_full_install(f"{path} is not exported, and so")
    from span_ner.predictors.archives import load_backend

    import_components(include_package)
    stored = load_backend(path, device, overrides, weights_file)
    return Tagger(stored, threshold, flat, batch_size, line_breaks)


def import_components(include_package: Sequence[str] = ()) -> None:
    """Register our components, then the user's: `.allennlp_plugins` and the named packages."""
    from allennlp.common.plugins import import_plugins

    import_plugins()
    import_packages(include_package)
