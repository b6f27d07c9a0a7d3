"""Load, trace, check, and only then put the folder in place."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp.common import Params

from span_ner.common.escaping import escape_markdown
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.export.check import Check, Comparison
from span_ner.export.classifier_contents import ClassifierContents
from span_ner.export.contents import Contents
from span_ner.export.destination import check_destination, drafting
from span_ner.export.limits import check_exportable
from span_ner.loading import load_backend
from span_ner.predictors.classifier_backend import ClassifierBackend
from span_ner.predictors.torch_backend import TorchBackend
from span_ner.runtime.backend import OnnxBackend
from span_ner.runtime.folder import MODEL_CARD
from span_ner.storage.archives import opened
from span_ner.storage.classifiers import is_transformers_model, shown_name

logger = logging.getLogger(__name__)


def export_model(
    model: Path,
    folder: Path,
    int8: bool = False,
    documents: Sequence[Document] = (),
    force: bool = False,
    include_package: Sequence[str] = (),
    overrides: str | dict[str, Any] = "",
    weights_file: str | None = None,
) -> Comparison:
    """Export an archive, a run folder or a token classifier, and compare it on `documents`."""
    check_destination(folder, force)
    archive = load_backend(model, "cpu", include_package, overrides, weights_file)
    try:
        logger.info("Tracing the model")
        contents: Contents | ClassifierContents
        if isinstance(archive, ClassifierBackend):
            contents = ClassifierContents(archive)
        else:
            assert isinstance(archive, TorchBackend)
            check_exportable(archive.model, archive.reader, int8)
            contents = Contents(archive, _metric_configs(model, overrides))
        logger.info("Checking the export")
        check = Check(archive, documents)
        with drafting(folder, force) as draft:
            contents.write(draft)
            comparison = check.exact(OnnxBackend(draft, "cpu"))
            if int8:
                logger.info("Quantising")
                contents.quantize()
                contents.write(draft)
                comparison = check.close(OnnxBackend(draft, "cpu"))
            _write_card(model, draft, folder.resolve().name, int8, comparison)
    except UserError as error:
        raise UserError(
            f"Cannot export {shown_name(model)}: {error}\n"
            "Nothing was written. The model still runs as it is."
        ) from error
    return comparison


def _metric_configs(model: Path, overrides: str | dict[str, Any]) -> list[Any]:
    with opened(model) as source:
        config = Params.from_file(source / "config.json", overrides).as_dict(quiet=True)
    return config["model"].get("metrics") or []


def _write_card(model: Path, draft: Path, name: str, int8: bool, comparison: Comparison) -> None:
    if is_transformers_model(model):
        card = _classifier_card(model, name).encode()
    else:
        with opened(model) as source:
            if not (source / MODEL_CARD).is_file():
                return
            card = (source / MODEL_CARD).read_bytes()
    card = card.replace(b'span_ner.load("model.tar.gz")', f"span_ner.load({name!r})".encode())
    section = (
        f"\n## Export\n\nThis folder is for ONNX Runtime, in {'int8' if int8 else 'fp32'}. "
        f"Any scores above are the {comparison.original}'s. "
        f"{comparison.describe()}\n"
    )
    (draft / MODEL_CARD).write_bytes(card + section.encode())


def _classifier_card(model: Path, name: str) -> str:
    """Its own card would promise the pipeline of transformers, which cannot load an export."""
    source = shown_name(model)
    if source == str(model):  # a card is for sharing, so a local path is cut to its last part
        source = model.resolve().name
    return (
        f"---\nlibrary_name: span-ner\n---\n\n# {escape_markdown(name)}\n\n"
        f"The token classifier {escape_markdown(source)}, whose licence holds for this folder.\n\n"
        f'```python\nimport span_ner\n\nspan_ner.load({name!r}).tag("Some text.")\n```\n'
    )
