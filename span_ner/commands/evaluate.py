"""`allennlp evaluate`"""

import argparse
import json
import os
from typing import Any

from span_ner.commands.model_arguments import add_model_arguments, model_options
from span_ner.common.tables import plain_table
from span_ner.errors import UserError
from span_ner.evaluating import RedactionResult, ResultFiles, evaluate_files
from span_ner.formats import ReadOptions, add_read_arguments, read_options
from span_ner.formats.redacting import RedactionFlags, add_redaction_arguments
from span_ner.formats.terms.lists import add_terms_argument, term_files
from span_ner.scoring import format_scores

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
    parser.add_argument(
        "--redaction", action="store_true", help="score what redaction leaves readable"
    )
    add_terms_argument(parser)
    add_redaction_arguments(parser, writes=False)
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    names = _data_names(args.data)
    options, terms, patterns = read_options(args), args.terms or (), args.patterns or ()
    flags = RedactionFlags.from_arguments(args, None if args.redaction else "--redaction")
    if (terms or patterns) and not args.redaction:
        raise UserError("evaluate takes --terms and --patterns only with --redaction.")
    # Here --rename-labels and --drop-labels are for the gold.
    redactor = flags.redactor(ReadOptions(), terms, patterns) if args.redaction else None
    results = evaluate_files(
        args.model,
        dict(zip(names, _output_files(args, names), strict=True)),
        format=args.format,
        options=options,
        redactor=redactor,
        lists=[*term_files([*terms, *patterns]), *flags.files],
        progress=not args.file_friendly_logging,
        **model_options(args),
    )
    if args.json:
        reports = {name: result.to_json() for name, result in results.items()}
        shown = reports if len(names) > 1 else reports[names[0]]
        print(json.dumps(shown, indent=2, ensure_ascii=False))
        return
    blocks = []
    for name, result in results.items():
        blocks += [f"== {name}"] if len(names) > 1 else []
        if isinstance(result, RedactionResult):
            blocks += [result.scores.table()]
            continue
        blocks += [format_scores(result.evaluation.scores)]
        blocks += [_metric_table(result.metrics)] if result.metrics else []
    print("\n\n".join(blocks))


def _data_names(data: str) -> list[str]:
    """Split at commas, unless the whole is a path."""
    names = [data] if os.path.exists(data) else [name.strip() for name in data.split(",")]
    if not all(names) or len(set(names)) < len(names):
        raise UserError(f"DATA is {data!r}. Name each file once, with one comma between two.")
    return names


def _output_files(args: argparse.Namespace, names: list[str]) -> list[ResultFiles]:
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
    return [ResultFiles(*files) for files in zip(*columns, strict=True)]


def _metric_table(metrics: dict[str, Any]) -> str:
    rows = [(key, f"{v:.4f}" if isinstance(v, float) else v) for key, v in metrics.items()]
    return plain_table([("metric", "value"), *rows])
