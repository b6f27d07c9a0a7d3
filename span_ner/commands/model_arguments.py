"""The flags of every command that predicts."""

import argparse
from typing import TYPE_CHECKING, Any

from span_ner.processing.thresholds import parse_threshold

if TYPE_CHECKING:
    from span_ner.tagger import Tagger


class _Threshold(argparse.Action):
    """As a `type`, the parser would replace its message with one that says less."""

    def __call__(self, parser: Any, namespace: Any, text: Any, flag: str | None = None) -> None:
        setattr(namespace, self.dest, parse_threshold(text))


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="an archive, a run or exported folder, a URL, or a Hugging Face name",
    )
    group = parser.add_argument_group("model")
    group.add_argument(
        "--cuda-device",
        "--device",
        dest="device",
        help="auto, cpu (or -1), mps, or a GPU's number (default: SPAN_NER_DEVICE, or auto)",
    )
    group.add_argument(
        "--threshold",
        action=_Threshold,
        help="the least score that an entity needs: 0.5, or PER=0.3,ORG=0.7,0.5",
    )
    group.add_argument("--flat", action="store_true", help="no overlapping entities")
    group.add_argument("--batch-size", type=int, help="the most passages in a batch")
    group.add_argument("--weights-file", help="weights to use in place of the model's own")
    group.add_argument("-o", "--overrides", default="", help="JSON that overrides its config")
    group.add_argument("--file-friendly-logging", action="store_true", help="show no progress bar")


def model_options(args: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `load`, but for the model."""
    return {
        "device": args.device,
        "threshold": args.threshold,
        "flat": args.flat,
        "batch_size": args.batch_size,
        "include_package": args.include_package,
        "overrides": args.overrides,
        "weights_file": args.weights_file,
        "line_breaks": getattr(args, "line_breaks", None),  # `serve` has no reader to carry it
    }


def load_tagger(args: argparse.Namespace) -> "Tagger":
    from span_ner.loading import load

    return load(args.model, **model_options(args))
