"""What `allennlp audit` does: lists the annotations most likely to be wrong, and draws them."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from span_ner.common.distribution import require_full_install
from span_ner.common.outputs import atomic_write, guard_outputs
from span_ner.corpora.sources import locate_input
from span_ner.curation.page import write_page
from span_ner.curation.suspects import Suspect, candidates, find_suspects
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import Notes, ReadOptions
from span_ner.formats.files.json_files import write_json_lines
from span_ner.loading import load
from span_ner.storage.model_files import model_inputs
from span_ner.tagger import Tagger

logger = logging.getLogger(__name__)

FOLDS = 5


@dataclass
class Audit:
    documents: list[Document]
    suspects: list[Suspect]
    page: Path

    def describe(self) -> str:
        kinds = Counter((s.label is not None, s.suggested is not None) for s in self.suspects)
        return (
            f"Annotations: {sum(len(d.entities) for d in self.documents):,}. "
            f"Suspects: {len(self.suspects):,} ({kinds[False, True]:,} to add, "
            f"{kinds[True, True]:,} to change, {kinds[True, False]:,} to remove)."
        )


def audit(
    data: str | Path,
    output: str | Path,
    *,
    html: str | Path | None = None,
    format: str | None = None,
    options: ReadOptions | None = None,
    force: bool = False,
    model: str | Path | None = None,
    device: str | None = None,
    include_package: Sequence[str] = (),
    config: str | None = None,
    folds: int | None = None,
    ablations: Sequence[str] = (),
    settings: Sequence[str] = (),
    runs: str | Path | None = None,
) -> Audit:
    """Judges by `model`, or else by cross-validation. The arguments are the command's flags."""
    if model and (config or folds is not None or ablations or settings or runs):
        raise UserError("--model trains nothing. Drop --config, --folds, --with, --set and -s.")
    source, output = locate_input(data, format, options), Path(output)
    page = Path(html or output.parent / f"{output.stem}.html")
    for path in (output, page):
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name a file to write.")
    inputs = [*source.files, *(model_inputs(model) if model else [config, *ablations])]
    with guard_outputs([output, page], inputs, force=force):
        notes = Notes()
        placed = list(source.read_with_places(notes))
        notes.log()
        documents = [each.document for each in placed]
        if not any(document.entities for document in documents):
            raise UserError(f"{data} holds no entity to audit. To tag text, use allennlp predict.")
        if model:
            tagger = load(model, device, include_package=include_package)
            _check_labels(tagger, documents)
            predicted, labels = candidates(tagger, documents), tagger.labels
        else:
            require_full_install("An audit without --model")
            from span_ner.curation.held_out import CrossValidation

            validation = CrossValidation(
                Path(runs or "runs/audit"),
                FOLDS if folds is None else folds,
                config,
                ablations,
                [*settings, *([] if device is None else [f"device={device}"])],
                include_package,
            )
            predicted, labels = validation.predict(documents), None
        documents = [each.with_id() for each in placed]
        suspects = find_suspects(documents, predicted, labels)
        with atomic_write(output) as stream:
            write_json_lines((suspect.to_record(documents) for suspect in suspects), stream)
        write_page(page, f"Audit of {data}", suspects, documents, predicted)
    return Audit(documents, suspects, page)


def _check_labels(tagger: Tagger, documents: list[Document]) -> None:
    known, given = set(tagger.labels), {e.label for d in documents for e in d.entities}
    if not known & given:
        raise UserError(
            f"The model has the labels {sorted(known)[:10]}, and the data {sorted(given)[:10]}. "
            "Match them with --rename-labels, or leave out --model to cross-validate."
        )
    if unknown := sorted(given - known):
        logger.warning(f"The model does not know {unknown}, so those entities are not audited.")
    if unused := sorted(n for n in known - given if any(d.is_annotated_for(n) for d in documents)):
        logger.warning(
            f"The data never marks {unused}, so all that the model finds of them are suspects. "
            "If they were not looked for, name the others with --annotated-labels."
        )
