"""Opens an archive or a run folder, offline, and says what is wrong with one that will not open."""

import errno
import re
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.models import Model
from allennlp.models.archival import get_weights_path, load_archive

from span_ner.dataset_readers.wrappers import passage_reader_of
from span_ner.errors import ForeignModelError, UserError
from span_ner.models.span_model import SpanModel
from span_ner.modules.devices import torch_device
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.storage.archives import opened
from span_ner.storage.migration import stored_config


def load_backend(
    path: Path,
    device: str | int | None = None,
    overrides: str | dict[str, Any] = "",
    weights_file: str | None = None,
) -> TorchBackend:
    device = torch_device(device)
    try:
        with opened(path) as folder:
            _check_architecture(path, stored_config(folder)["model"])
            if not Path(weights_file or get_weights_path(folder)).is_file():
                raise UserError("It has no weights: training ended before its first epoch did.")
            archive = load_archive(folder, -1, overrides, weights_file)
    except ForeignModelError:
        raise
    except UserError as error:
        is_named = str(error).startswith(str(path))
        raise UserError(str(error) if is_named else f"{path}: {error}") from error
    except ConfigurationError as error:
        mend = "\nIf it uses a package of your own, name that with --include-package."
        is_unknown = re.search("acceptable choices|not a registered", error.message)
        raise UserError(f"{path}: {error.message}{mend if is_unknown else ''}") from error
    except Exception as error:  # tokenizers, torch and tarfile each have their own, or none
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"{path} is damaged, or is not a model: {cause}") from error
    reader = passage_reader_of(archive.validation_dataset_reader)
    return TorchBackend(archive.model.to(device), reader)


def _check_architecture(path: Path, model: str | dict[str, Any]) -> None:
    """Before anything is built: only a `SpanModel` tells its parts to fetch nothing."""
    architecture, _ = Model.resolve_class_name(model if isinstance(model, str) else model["type"])
    if not issubclass(architecture, SpanModel):
        raise ForeignModelError(f"{path} is an AllenNLP model, but not one of span_ner's.")
