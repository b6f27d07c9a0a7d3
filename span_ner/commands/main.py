"""The `allennlp` script. It imports AllenNLP only for a command that needs it."""

import argparse
import difflib
import errno
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence

from span_ner.common import distribution
from span_ner.common.installation import check_installation
from span_ner.common.packages import import_packages
from span_ner.common.signals import Terminated, termination_as_interrupt
from span_ner.errors import ForeignModelError, UserError

# Command -> summary. The module has the command's name, with "_" for "-".
COMMANDS = {
    "init": "Copy the configs and the sample corpus into a folder.",
    "train": "Train a model from a config.",
    "evaluate": "Score a model on annotated data.",
    "predict": "Find the entities in records or lines of text.",
    "tag": "Tag files and folders in bulk; it can be resumed, and run on Ray.",
    "serve": "Serve a model over HTTP, with a page to try it on.",
    "download": "Fetch an openly licensed corpus into the data folder.",
    "convert": "Convert or split annotated data.",
    "corpus-stats": "Count what a corpus holds, and warn of what will hurt.",
    "score": "Score predictions against gold annotations, and class the errors.",
    "compare": "Train configs and ablations over seeds, and print one table.",
    "audit": "List the annotations most likely to be wrong or missing.",
    "select": "Pick the texts most worth annotating next.",
    "export": "Write a model as a folder that ONNX Runtime runs, without torch.",
}
TRAINING_COMMANDS = {"init", "train", "compare", "export"}  # not in span-ner-runtime


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logger = logging.getLogger("span_ner")
    handler = logging.StreamHandler(sys.stderr)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with termination_as_interrupt(), distribution.missing_modules_explained():
            return _dispatch(arguments)
    except BrokenPipeError:  # as in `allennlp predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt as stop:
        print("Interrupted.", file=sys.stderr)
        return 128 + (stop.number if isinstance(stop, Terminated) else signal.SIGINT)
    except (UserError, OSError) as error:
        if os.environ.get("SPAN_NER_DEBUG"):
            raise
        print(f"error: {error}", file=sys.stderr)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            print(
                "The disk is full. What was written before is whole. Free some space.",
                file=sys.stderr,
            )
        return 1
    finally:
        logger.removeHandler(handler)


def _dispatch(arguments: list[str]) -> int:
    check_installation()
    name = arguments[0] if arguments else "--help"
    if name in ("-h", "--help"):
        print(_usage())
        return 0
    if name == "--version":
        print(distribution.describe_version())
        return 0
    if name not in COMMANDS:
        return _run_other(name, arguments)
    if name in TRAINING_COMMANDS:
        distribution.require_full_install(f"allennlp {name}")

    module = importlib.import_module(f"span_ner.commands.{name.replace('-', '_')}")
    if {word.partition("=")[0] for word in arguments} & set(getattr(module, "ALLENNLP_FLAGS", ())):
        return _run_allennlp(arguments)
    parser = argparse.ArgumentParser(prog=f"allennlp {name}", description=COMMANDS[name])
    module.add_arguments(parser)
    _add_package_argument(parser)
    # A package may register a format, which must be known before --from and --to are checked.
    early = argparse.ArgumentParser(prog=parser.prog, add_help=False, allow_abbrev=False)
    _add_package_argument(early)
    for package in early.parse_known_args(arguments[1:])[0].include_package:
        try:
            import_packages([package])
        except UserError as error:
            # An exported model runs without these. A torch model asks for the package again.
            missing = getattr(error.__cause__, "name", None) or ""
            if missing.partition(".")[0] not in ("torch", "allennlp"):
                raise
    try:
        return module.run(parser.parse_args(arguments[1:])) or 0
    except ForeignModelError:
        if not hasattr(module, "ALLENNLP_FLAGS"):
            raise
        return _run_allennlp(arguments)


def _add_package_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--include-package",
        metavar="PACKAGE",
        action="append",
        default=[],
        help="import a package that registers components or formats of your own",
    )


def _usage() -> str:
    commands = "\n".join(f"  {name:<14}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: allennlp COMMAND [--help] ...\n\n"
        f"span_ner: flat and nested named entity recognition.\n\n{commands}\n\n"
        "AllenNLP's other commands, such as find-lr, count-instances and build-vocab, and\n"
        "those of your plugins, work as in AllenNLP."
    )


def _run_other(name: str, arguments: list[str]) -> int:
    """A command of AllenNLP's or of a plugin's, or else a mistyped one."""
    others = []
    if not distribution.is_runtime_only():
        from span_ner.commands.stock import allennlp_commands

        others = sorted(set(allennlp_commands()) - set(COMMANDS))
    if name in others:
        return _run_allennlp(arguments)
    close = difflib.get_close_matches(name, [*COMMANDS, *others], n=1)
    if not close:
        distribution.require_full_install(f"allennlp {name}")
    hint = f" Did you mean {close[0]}?" if close else ""
    lines = [f"error: There is no command {name!r}.{hint}", f"The commands: {', '.join(COMMANDS)}."]
    lines += [f"AllenNLP's others: {', '.join(others)}."] if others else []
    print(*lines, sep="\n", file=sys.stderr)
    return 2


def _run_allennlp(arguments: list[str]) -> int:
    """For AllenNLP's other commands, the flags that only it has, and models that are not ours."""
    from span_ner.commands.stock import run_allennlp

    return run_allennlp(arguments)
