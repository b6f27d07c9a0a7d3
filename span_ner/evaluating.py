"""What `allennlp evaluate` does: scores a model on annotated data, and writes what was asked."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from span_ner.common.outputs import atomic_write, guard_outputs
from span_ner.common.scratch import scratch_folder
from span_ner.corpora.in_memory import Data, as_paths
from span_ner.corpora.sources import find_source, locate_input
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import ReadOptions
from span_ner.formats.files.json_files import write_json_lines
from span_ner.formats.shared.review import gold_only
from span_ner.formats.standard.record import to_record
from span_ner.loading import import_components, load
from span_ner.redaction.redactor import Redactor
from span_ner.report import write_report
from span_ner.scoring import evaluation
from span_ner.scoring.redaction import RedactionScores
from span_ner.storage.model_files import model_inputs
from span_ner.tagger import Tagger

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ResultFiles:
    """Where the scores, the predicted records and the report of one corpus go, if anywhere."""

    scores: str | Path | None = None
    predictions: str | Path | None = None
    html: str | Path | None = None


@dataclass
class Result:
    evaluation: evaluation.Evaluation
    metrics: dict[str, Any]  # those that the model reported in training

    def to_json(self) -> dict[str, Any]:
        return self.evaluation.to_json() | self.metrics


@dataclass
class RedactionResult:
    scores: RedactionScores
    predicted: list[Document]  # the texts as they were, with what is hidden as their entities

    def to_json(self) -> dict[str, Any]:
        return self.scores.to_json()


def evaluate(
    tagger: Tagger, data: Data, *, redaction: bool | Redactor = False, **read_options: Any
) -> dict[str, Any]:
    """The scores, as `allennlp evaluate --json` prints them.

    data: paths, `corpus:NAME/SPLIT`, documents, records, a pandas frame or a `datasets.Dataset`.
    redaction: score what redaction leaves readable, with the defaults or with this `Redactor`.
    read_options: the fields of `ReadOptions`, for data that needs one.
    """
    with scratch_folder() as scratch:
        sources = [
            find_source(name, None, read_options) for name in as_paths(data, scratch, "data")
        ]
        documents = (document for source in sources for document in source.read())
        gold = _gold(documents, data if isinstance(data, str | Path) else "The data")
    if redaction:
        redactor = Redactor() if redaction is True else redaction
        return _score_redaction(tagger, gold, redactor).to_json()
    return _score(tagger, gold).to_json()


def evaluate_files(
    model: str | Path,
    data: Mapping[str, ResultFiles],
    *,
    format: str | None = None,
    options: ReadOptions | None = None,
    progress: bool = False,
    redactor: Redactor | None = None,
    lists: Sequence[Path] = (),
    **model_options: Any,
) -> dict[str, Result | RedactionResult]:
    """`data` names each corpus, and the files for its results. `model_options` are for `load`.

    With a `redactor`, it scores redaction. `lists` are the files that this was read from.
    """
    if redactor and any(files.html for files in data.values()):
        raise UserError("--html reports on entities, not on redaction. Leave out one of the two.")
    sources = {name: locate_input(name, format, options) for name in data}
    inputs = [file for source in sources.values() for file in source.files]
    inputs += [*lists, *model_inputs(model, model_options.get("weights_file"))]
    results: dict[str, Result | RedactionResult] = {}
    with guard_outputs([file for files in data.values() for file in astuple(files)], inputs):
        corpora = {name: _gold(source.read(), name) for name, source in sources.items()}
        tagger = load(model, **model_options)
        for name, documents in corpora.items():
            packages = model_options.get("include_package", ())
            if redactor:
                results[name] = _score_redaction(tagger, documents, redactor, progress)
            else:
                results[name] = _score(tagger, documents, packages, progress)
            _write(results[name], data[name], f"{model} on {name}")
    return results


def _gold(documents: Iterable[Document], name: object) -> list[Document]:
    gold = list(gold_only(documents, name))
    if not any(document.entities for document in gold):
        raise UserError(
            f"{name} holds no entity to score against. To tag text, use allennlp predict."
        )
    return gold


def _score(
    tagger: Tagger, documents: list[Document], packages: Sequence[str] = (), progress: bool = False
) -> Result:
    result = evaluation.evaluate(tagger, documents, progress=progress)
    if result.reach.unreachable:
        logger.warning(result.reach.describe())
    return Result(result, _model_metrics(tagger, documents, result, packages))


def _score_redaction(
    tagger: Tagger, documents: list[Document], redactor: Redactor, progress: bool = False
) -> RedactionResult:
    redactor.check_labels(tagger.labels)
    result = RedactionResult(RedactionScores(), [])
    found = tagger.likely_spans(documents)
    shown = tqdm(found, total=len(documents), disable=None if progress else True, leave=False)
    for gold, spans in zip(documents, shown, strict=True):
        hidden = redactor.hidden(Document(gold.text), spans)
        result.scores.add(gold, hidden)
        result.predicted.append(Document(gold.text, hidden, id=gold.id))
    return result


def _write(result: Result | RedactionResult, files: ResultFiles, title: str) -> None:
    predicted = result.evaluation.predicted if isinstance(result, Result) else result.predicted
    if files.scores:
        with atomic_write(files.scores) as file:
            file.write(json.dumps(result.to_json(), indent=2, ensure_ascii=False) + "\n")
    if files.predictions:
        with atomic_write(files.predictions) as file:
            write_json_lines(map(to_record, predicted), file)
    if files.html and isinstance(result, Result):
        write_report(files.html, result.evaluation.gold, predicted, title)
        logger.info(f"Report: {files.html}")


def _model_metrics(
    tagger: Tagger,
    documents: list[Document],
    result: evaluation.Evaluation,
    packages: Sequence[str],
) -> dict[str, Any]:
    """The metrics that the model reported in training, beside precision, recall and F1."""
    backend: Any = tagger.backend
    configs = getattr(backend, "metric_configs", None)  # an archive has the metrics themselves
    is_archive = configs is None
    if configs == []:
        return {}
    try:
        from span_ner.metrics.metric_list import MetricList
        from span_ner.predictors.measuring import architecture_metrics, named_metrics

        import_components(packages)
        named = None if is_archive else MetricList.from_configs(backend.metric_configs)
    except (ImportError, UserError) as error:  # an export runs where its metrics cannot
        logger.warning(f"The model's metrics are left out, as they cannot be built here: {error}")
        return {}
    own = architecture_metrics(backend, documents, tagger.threshold) if is_archive else {}
    taken = [*result.to_json(), *own]
    named = named or backend.model.named_metrics
    return own | named_metrics(named, backend.builder, result.gold, result.predicted, taken)
