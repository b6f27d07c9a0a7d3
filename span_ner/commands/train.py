"""`allennlp train`"""

import argparse
import json
import logging
import re
import shlex
from pathlib import Path
from typing import Any

from span_ner.commands.config_arguments import add_mixin_arguments, read_config
from span_ner.errors import UserError

logger = logging.getLogger(__name__)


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
    parser.add_argument("-f", "--force", action="store_true", help="overwrite the run in DIR")
    parser.add_argument("--dry-run", action="store_true", help="read the data, and do not train")
    parser.add_argument(
        "--print-config", action="store_true", help="print the config as JSON, and do nothing else"
    )
    parser.add_argument("--node-rank", type=int, default=0, help="in multi-node training")
    parser.add_argument("--file-friendly-logging", action="store_true", help="as in AllenNLP")


def run(args: argparse.Namespace) -> None:
    from span_ner.training.run_folder import claim, is_finished

    config = read_config(args.config, args, args.device)
    if args.print_config:
        print(json.dumps(config, indent=2))
        return
    _check_data(config, args.config)
    _check_proposer(config)
    folder = Path(args.serialization_dir or Path("runs", Path(args.config).stem))
    if args.recover and not args.force and is_finished(folder):
        logger.info(f"The run in {folder} is finished already.")
        return

    with claim(folder, args.recover, args.force):
        from span_ner.training.run import train

        logger.info(f"Training into {folder}; the full log is {folder / 'out.log'}")
        try:
            train(
                config,
                folder,
                args.recover,
                args.include_package,
                dry_run=args.dry_run,
                node_rank=args.node_rank,
                file_friendly_logging=args.file_friendly_logging,
            )
        except KeyboardInterrupt:
            logger.info(f"\nTo go on from the last checkpoint in {folder}, add --recover.")
            raise
    if is_finished(folder):
        print(_summary(folder))


def _check_data(config: dict[str, Any], config_name: str) -> None:
    """Missing data stops a run before anything is downloaded or deleted."""
    from span_ner.corpora.sources import data_names, find_source

    for name in data_names(config):
        try:
            find_source(name)
        except UserError as error:
            if not re.match(r"corpus:(?!custom/)", name):
                raise
            raise UserError(
                f"{error}\nTo try this recipe on the sample corpus:\n"
                f"  allennlp train {shlex.quote(config_name)} --with sample"
            ) from error


def _check_proposer(config: dict[str, Any]) -> None:
    model = config.get("model")
    proposer = model.get("proposer") if isinstance(model, dict) else None
    if isinstance(proposer, dict) and proposer.get("type") == "trained":
        archive = Path(proposer.get("archive", ""))
        if not (archive / "model.tar.gz" if archive.is_dir() else archive).is_file():
            raise UserError(
                f"The second stage needs a trained proposer, and {archive} is not there. Run "
                f"this first:\n  {proposer.get('command')}\n"
                "Or name another with --set proposer_archive=PATH."
            )


def _summary(folder: Path) -> str:
    metrics = json.loads((folder / "metrics.json").read_bytes())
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
