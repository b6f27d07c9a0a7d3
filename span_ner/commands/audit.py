"""`allennlp audit`: list the annotations most likely to be wrong. See docs/few-labels.md."""

import argparse
from pathlib import Path

from span_ner.curation.auditing import FOLDS, audit
from span_ner.formats import add_read_arguments, read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", help="annotated data in any format, or corpus:NAME/SPLIT"
    )
    parser.add_argument(
        "--output-file", metavar="F", type=Path, required=True, help="the suspects, as JSON lines"
    )
    parser.add_argument(
        "--html", metavar="PAGE", type=Path, help="the page to read them on (default: F as .html)"
    )
    parser.add_argument(
        "-f", "--force", action="store_true", help="replace an existing list or page"
    )
    parser.add_argument("--model", help="a model that was not trained on DATA; nothing is trained")
    parser.add_argument(
        "--cuda-device", "--device", dest="device", help="auto, cpu (or -1), mps, or a GPU's number"
    )
    group = parser.add_argument_group("cross-validation, where no model is given")
    group.add_argument("--config", metavar="C", help="default: training_config/cpu/custom.jsonnet")
    group.add_argument("--folds", metavar="N", type=int, help=f"default: {FOLDS}")
    for flag, name, metavar in (
        ("--with", "ablations", "MIXIN"),
        ("--set", "settings", "FIELD=VALUE"),
    ):
        group.add_argument(
            flag, dest=name, metavar=metavar, action="append", default=[], help="as in train"
        )
    group.add_argument(
        "-s",
        "--serialization-dir",
        metavar="DIR",
        type=Path,
        help="where the runs are kept (default: runs/audit)",
    )
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    result = audit(
        args.data,
        args.output_file,
        html=args.html,
        format=args.format,
        options=read_options(args),
        force=args.force,
        model=args.model,
        device=args.device,
        include_package=args.include_package,
        config=args.config,
        folds=args.folds,
        ablations=args.ablations,
        settings=args.settings,
        runs=args.serialization_dir,
    )
    print(f"{result.describe()}\nList: {args.output_file}\nPage: {result.page}")
