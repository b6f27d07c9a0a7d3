"""`allennlp train`"""

import argparse
import json
import shlex
from pathlib import Path

from span_ner.commands.config_arguments import add_mixin_arguments, read_config
from span_ner.common.allocator import keep_freed_memory
from span_ner.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a Jsonnet file")
    parser.add_argument(
        "-s", "--serialization-dir", metavar="DIR", help="default: runs/<config name>"
    )
    add_mixin_arguments(parser)
    parser.add_argument("-o", "--overrides", default="", help="JSON that overrides the result")
    parser.add_argument(
        "--cuda-device", "--device", dest="device", help="auto, cpu (or -1), mps, 0, or 0,1"
    )
    parser.add_argument("-r", "--recover", action="store_true", help="go on with a stopped run")
    parser.add_argument("-f", "--force", action="store_true", help="replace the run in DIR")
    parser.add_argument("--dry-run", action="store_true", help="read the data, and do not train")
    parser.add_argument(
        "--print-config", action="store_true", help="print the config as JSON, and do nothing else"
    )
    parser.add_argument("--node-rank", type=int, default=0, help="in multi-node training")
    parser.add_argument("--file-friendly-logging", action="store_true", help="as in AllenNLP")


def run(args: argparse.Namespace) -> None:
    from span_ner.training.run import MissingCorpusError, train

    config = read_config(args.config, args, args.device)
    if args.print_config:
        print(json.dumps(config, indent=2))
        return
    folder = Path(args.serialization_dir or Path("runs", Path(args.config).stem))
    keep_freed_memory()
    try:
        train(
            config,
            folder,
            recover=args.recover,
            force=args.force,
            dry_run=args.dry_run,
            include_package=args.include_package,
            node_rank=args.node_rank,
            file_friendly_logging=args.file_friendly_logging,
        )
    except MissingCorpusError as error:
        raise UserError(
            f"{error}\nTo try this recipe on the sample corpus:\n"
            f"  allennlp train {shlex.quote(args.config)} --with sample"
        ) from error
    if args.dry_run:
        print("The dry run passed: the data was read and the model built. Nothing was written.")
    else:
        print(_summary(folder))


def _summary(folder: Path) -> str:
    metrics = json.loads((folder / "metrics.json").read_bytes())
    if metrics.get("tuned_threshold") is None:
        metrics.pop("tuned_validation_f1", None)
    lines = [
        f"{title}: {metrics[key]:.2%}"
        for key, title in (
            ("best_validation_f1", "Dev F1"),
            ("tuned_validation_f1", f"Dev F1 at the threshold {metrics.get('tuned_threshold')}"),
            ("best_validation_proposal_recall", "Dev proposal recall"),
            ("test_f1", "Test F1"),
            ("test_proposal_recall", "Test proposal recall"),
        )
        if key in metrics
    ]
    return "\n".join([*lines, f"Model: {folder / 'model.tar.gz'}"])
