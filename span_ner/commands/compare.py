"""`allennlp compare`"""

import argparse
import logging
import os
from pathlib import Path

from span_ner.common.outputs import atomic_write, guard_outputs
from span_ner.comparison.comparing import compare
from span_ner.comparison.rows import plan_rows
from span_ner.comparison.runs import HOME
from span_ner.comparison.table import FORMATS
from span_ner.comparison.variations import parse_changes
from span_ner.corpora.sources import data_names, find_source
from span_ner.errors import UserError
from span_ner.training.inputs import named_values

logger = logging.getLogger(__name__)

_SUFFIXES = {".tex": "latex", ".csv": "csv"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "configs", metavar="CONFIG", nargs="+", help="Jsonnet files, a row each; or CONFIG+ABLATION"
    )
    parser.add_argument(
        "--with",
        dest="ablations",
        metavar="ABLATION",
        action="append",
        default=[],
        help="add a row with this mixin or FIELD=VALUE, or several as a+b; may be repeated",
    )
    parser.add_argument(
        "--sweep",
        dest="sweeps",
        metavar="FIELD=A,B,C",
        action="append",
        default=[],
        help="a row for each value; repeat it for a grid",
    )
    parser.add_argument(
        "--folds",
        metavar="N",
        type=int,
        help="cross-validate on the training documents, in place of the test data",
    )
    parser.add_argument("--seeds", metavar="N", type=int, default=1, help="runs a row (default: 1)")
    parser.add_argument(
        "--set",
        dest="settings",
        metavar="FIELD=VALUE",
        action="append",
        default=[],
        help="change a hidden field in every row; may be repeated",
    )
    parser.add_argument(
        "-s",
        "--serialization-dir",
        metavar="DIR",
        type=Path,
        default=HOME,
        help="where the runs are kept (default: runs/compare)",
    )
    parser.add_argument(
        "--format", choices=list(FORMATS), help="default: by the suffix of F, or else markdown"
    )
    parser.add_argument("--output-file", metavar="F", type=Path, help="write the table here too")
    parser.add_argument(
        "--cuda-device", "--device", dest="device", help="auto, cpu (or -1), mps, 0, or 0,1"
    )


def run(args: argparse.Namespace) -> int:
    home, output = args.serialization_dir, args.output_file
    if args.seeds < 1:
        raise UserError(f"--seeds is the number of runs a row, so 1 or more, not {args.seeds}.")
    if args.folds is not None and args.folds < 2:
        raise UserError(f"--folds must be 2 or more, not {args.folds}.")
    if home.exists() and not home.is_dir():
        raise UserError(f"{home} is a file. Name a folder with -s.")
    if output and output.is_dir():
        raise UserError(f"{output} is a folder. Name a file with --output-file.")
    settings = args.settings + ([f"device={args.device}"] if args.device is not None else [])
    rows = plan_rows(args.configs, args.ablations, settings, args.sweeps, bool(args.folds))
    named = [value for row in rows for _, value in named_values(row.config)]
    named += [part for given in args.configs + args.ablations for part in parse_changes(given)]
    files = [name for name in named if os.path.isfile(name)]
    data = [find_source(name).path for row in rows for name in data_names(row.config)]
    with guard_outputs([output], [*files, *data]):
        results, failures = compare(rows, home, args.seeds, args.folds, args.include_package)
        style = args.format or _SUFFIXES.get(output and output.suffix, "markdown")
        table = FORMATS[style](results)
        print(table, end="", flush=True)
        for failure in failures:
            logger.error(f"error: {failure}")
        if output:
            with atomic_write(output) as file:
                file.write(table)
    return 1 if failures else 0
