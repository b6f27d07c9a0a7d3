"""The `allennlp` script. It imports AllenNLP only for a command that needs it."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from span_ner.errors import UserError

# Command -> summary. The module has the command's name, with "_" for "-".
COMMANDS = {
    "init": "Copy the configs and the sample corpus into a folder.",
    "train": "Train a model from a config.",
    "evaluate": "Score a model on annotated data.",
    "predict": "Find the entities in records or lines of text.",
    "download": "Fetch an openly licensed corpus into the data folder.",
    "convert": "Convert or split annotated data.",
    "corpus-stats": "Count what a corpus holds, and warn of what will hurt.",
    "score": "Score predictions against gold annotations, and class the errors.",
    "compare": "Train configs and ablations over seeds, and print one table.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logger = logging.getLogger("span_ner")
    handler = logging.StreamHandler(sys.stderr)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        return _dispatch(arguments)
    except BrokenPipeError:  # as in `allennlp predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except (UserError, OSError) as error:
        if os.environ.get("SPAN_NER_DEBUG"):
            raise
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        logger.removeHandler(handler)


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0]
    module = importlib.import_module(f"span_ner.commands.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(prog=f"allennlp {name}", description=COMMANDS[name])
    module.add_arguments(parser)
    return module.run(parser.parse_args(arguments[1:])) or 0
