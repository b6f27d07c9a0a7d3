"""`allennlp evaluate`"""

import argparse
import json
import logging
import os
from typing import TYPE_CHECKING, Any

from span_ner.commands.model_arguments import add_model_arguments, load_tagger
from span_ner.common.outputs import atomic_write
from span_ner.common.tables import plain_table
from span_ner.corpora.sources import read_input
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import add_read_arguments, read_options
from span_ner.formats.files.json_files import write_json_lines
from span_ner.formats.standard import record
from span_ner.scoring import format_scores

if TYPE_CHECKING:
    from span_ner.scoring.evaluation import Evaluation
    from span_ner.tagger import Tagger

logger = logging.getLogger(__name__)

ALLENNLP_FLAGS = (
    "--auto-names",
    "--batch-weight-key",
    "--embedding-sources-mapping",
    "--extend-vocab",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "data",
        metavar="DATA",
        help="annotated data in any format, or corpus:NAME/SPLIT; several with commas between",
    )
    files = parser.add_argument_group("output", "For several DATA, name as many files: A,B.")
    files.add_argument("--output-file", metavar="F", help="write the scores as JSON")
    files.add_argument("--predictions-output-file", metavar="F", help="write the records")
    files.add_argument("--html", metavar="F", help="write a report as one page")
    files.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from span_ner.report import write_report
    from span_ner.scoring.evaluation import evaluate

    names = _data_names(args.data)
    outputs = _output_files(args, names)
    corpora = [_read_gold(name, args) for name in names]
    tagger = load_tagger(args)
    reports = {}
    for name, documents, (scores_file, records_file, page) in zip(
        names, corpora, outputs, strict=True
    ):
        result = evaluate(tagger, documents, progress=not args.file_friendly_logging)
        if result.reach.unreachable:
            logger.warning(result.reach.describe())
        metrics = _model_metrics(tagger, documents, result, args.include_package)
        reports[name] = result.to_json() | metrics
        if scores_file:
            with atomic_write(scores_file) as file:
                file.write(_as_json(reports[name]) + "\n")
        if records_file:
            with atomic_write(records_file) as file:
                write_json_lines(map(record.to_record, result.predicted), file)
        if page:
            write_report(page, result.gold, result.predicted, f"{args.model} on {name}")
            logger.info(f"Report: {page}")
        if not args.json:
            tables = [format_scores(result.scores), *([_metric_table(metrics)] if metrics else [])]
            print("\n\n".join(tables if len(names) == 1 else [f"== {name}", *tables]))
            if name != names[-1]:
                print()
    if args.json:
        print(_as_json(reports if len(names) > 1 else reports[names[0]]))


def _data_names(data: str) -> list[str]:
    """Split at commas, unless the whole is a path."""
    names = [data] if os.path.exists(data) else [name.strip() for name in data.split(",")]
    if not all(names) or len(set(names)) < len(names):
        raise UserError(f"DATA is {data!r}. Name each file once, with one comma between two.")
    return names


def _output_files(args: argparse.Namespace, names: list[str]) -> list[tuple[str | None, ...]]:
    """For each DATA: the files for its scores, its predictions and its report."""
    columns = []
    for flag in ("output_file", "predictions_output_file", "html"):
        given = vars(args)[flag]
        files = given.split(",") if given and len(names) > 1 else [given] * len(names)
        if given and not len(files) == len(set(files) - {""}) == len(names):
            raise UserError(
                f"DATA has {len(names)} parts, so --{flag.replace('_', '-')} needs {len(names)} "
                "different files, with commas between them."
            )
        columns.append(files)
    return list(zip(*columns, strict=True))


def _read_gold(name: str, args: argparse.Namespace) -> list[Document]:
    documents = list(read_input(name, args.format, read_options(args)))
    if not any(document.entities for document in documents):
        raise UserError(
            f"{name} holds no entity to score against. To tag text, use allennlp predict."
        )
    return documents


def _model_metrics(
    tagger: "Tagger", documents: list[Document], result: "Evaluation", packages: list[str]
) -> dict[str, Any]:
    """The metrics that the model reported in training, beside precision, recall and F1."""
    from span_ner.runtime.backend import OnnxBackend

    backend: Any = tagger.backend
    is_export = isinstance(backend, OnnxBackend)
    if is_export and not backend.metric_configs:
        return {}
    try:
        from span_ner.loading import import_components
        from span_ner.metrics.metric_list import MetricList
        from span_ner.predictors.measuring import architecture_metrics, named_metrics

        import_components(packages)
        named = MetricList.from_configs(backend.metric_configs) if is_export else None
    except (ImportError, UserError) as error:  # an export runs where its metrics cannot
        logger.warning(f"The model's metrics are left out, as they cannot be built here: {error}")
        return {}
    own = {} if is_export else architecture_metrics(backend, documents, tagger.threshold)
    taken = [*result.to_json(), *own]
    named = named or backend.model.named_metrics
    return own | named_metrics(named, backend.builder, result.gold, result.predicted, taken)


def _metric_table(metrics: dict[str, Any]) -> str:
    rows = [(key, f"{v:.4f}" if isinstance(v, float) else v) for key, v in metrics.items()]
    return plain_table([("metric", "value"), *rows])


def _as_json(report: dict[str, Any]) -> str:
    return json.dumps(report, indent=2, ensure_ascii=False)
