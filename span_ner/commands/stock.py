"""Runs AllenNLP's own commands. Those that read a config read it as `train` does."""

import argparse
import json
import sys
from pathlib import Path

import allennlp.commands
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.common.plugins import import_plugins

from span_ner.commands.config_arguments import add_mixin_arguments, read_config
from span_ner.common.scratch import scratch_folder
from span_ner.errors import UserError
from span_ner.loading import import_components
from span_ner.training.checks import check_devices, check_parts, drop_gpu_settings
from span_ner.training.settling import settle

CONFIG_COMMANDS = ("build-vocab", "count-instances", "find-lr")


def allennlp_commands() -> list[str]:
    """Its own, and those of the user's plugins."""
    import_plugins()
    return allennlp.commands.Subcommand.list_available()


def run_allennlp(arguments: list[str]) -> int:
    original = sys.argv
    sys.argv = ["allennlp", *arguments]
    try:
        if arguments[0] in CONFIG_COMMANDS:
            _run_on_config(arguments[0], _parse(arguments))
        else:
            allennlp.commands.main(prog="allennlp")
    except ConfigurationError as error:
        raise UserError(error.message) from error
    finally:
        sys.argv = original
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = allennlp.commands.ArgumentParserWithDefaults(prog="allennlp")
    command = allennlp.commands.Subcommand.by_name(arguments[0])()
    subparser = command.add_subparser(parser.add_subparsers())
    subparser.add_argument(
        "--include-package", action="append", default=[], help="a package of your own components"
    )
    add_mixin_arguments(subparser)
    return parser.parse_args(arguments)


def _run_on_config(name: str, args: argparse.Namespace) -> None:
    if name == "build-vocab":
        _check_vocabulary_path(args.output_path, args.force)
    import_components(args.include_package)
    path = cached_path(args.param_path) if "://" in args.param_path else args.param_path
    config = read_config(path, args)
    check_parts(config)
    config = settle(config)
    # AllenNLP would read a path that is null, and data that these commands have no use for.
    used = config.get("datasets_for_vocab_creation")
    for split in ("validation", "test"):
        if config.get(f"{split}_data_path") is None or (used and split not in used):
            config.pop(f"{split}_data_path", None)
    if name == "find-lr":
        if config.get("distributed"):
            raise UserError("find-lr runs on one device. Name one, as with --set device=0.")
        check_devices(config)
        drop_gpu_settings(config)
    with scratch_folder() as folder:
        args.param_path, args.overrides = f"{folder}/config.json", ""
        Path(args.param_path).write_text(json.dumps(config))
        args.func(args)
    if name == "find-lr":
        print(f"The loss at each learning rate: {Path(args.serialization_dir, 'lr-losses.png')}")


def _check_vocabulary_path(path: str, force: bool) -> None:
    if not path.endswith(".tar.gz"):
        raise UserError(f"The vocabulary is an archive, so {path} must end in .tar.gz.")
    if Path(path).exists() and not force:
        raise UserError(f"{path} exists. Name another file, or overwrite it with --force.")
