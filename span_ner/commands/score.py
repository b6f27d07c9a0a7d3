"""`allennlp score`: compare predictions with gold annotations. See docs/scoring.md."""

import argparse
import json
import logging
from collections.abc import Callable
from typing import Any

from span_ner.common.outputs import guard_outputs
from span_ner.corpora.sources import read_input
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import add_read_arguments, read_options
from span_ner.report import write_report
from span_ner.scoring import format_scores, score_documents
from span_ner.scoring.alignment import line_up
from span_ner.scoring.conlleval import read_conlleval
from span_ner.scoring.predictions import read_predictions
from span_ner.scoring.tables import format_side_by_side, percent

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold",
        metavar="GOLD",
        help="annotated data; alone, a file with gold and predicted tags in its last two columns",
    )
    parser.add_argument(
        "predicted", metavar="PREDICTED", nargs="?", help="predictions for the same text"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument("--html", metavar="FILE", help="also write a report that works offline")
    group = parser.add_argument_group("comparing two systems")
    group.add_argument(
        "--against", metavar="OTHER", help="a second system's predictions, for a paired bootstrap"
    )
    group.add_argument(
        "--resample",
        choices=["auto", "documents", "sentences"],
        default="auto",
        help="what the bootstrap draws (default: documents, or sentences if there are under 30)",
    )
    group.add_argument(
        "--samples", type=_within(1, 10**7), default=10_000, metavar="N", help="default: 10000"
    )
    group.add_argument("--seed", type=_within(0, 2**63), default=0, metavar="N", help="default: 0")
    add_read_arguments(parser)
    parser.add_argument(
        "--predicted-from",
        choices=next(action.choices for action in parser._actions if action.dest == "format"),
        metavar="FORMAT",
        help="the format of the predictions; the reading options then apply to GOLD alone",
    )


def run(args: argparse.Namespace) -> None:
    with guard_outputs([args.html], [args.gold, args.predicted, args.against]):
        _score(args)


def _score(args: argparse.Namespace) -> None:
    gold, systems, accuracy = _read_pair(args) if args.predicted else _read_conlleval(args)
    if not gold:
        raise UserError(f"{args.gold} holds no documents. Name a file of annotated data.")
    names = [args.gold, args.predicted or args.gold, *filter(None, [args.against])]
    gold, predicted, *others = line_up(gold, *systems, names=names)
    if not any(document.entities for document in gold):
        logger.warning("%s has no entities, so every score is 0.", args.gold)

    scores = score_documents(gold, predicted)
    result: dict[str, Any] = scores.to_json()
    notes = []
    if accuracy is not None:
        result["accuracy"] = accuracy
        notes.append(f"Tag accuracy: {percent(accuracy)}")
    if others:
        from span_ner.scoring.bootstrap import paired_bootstrap

        other_scores = score_documents(gold, others[0])
        test = paired_bootstrap(gold, predicted, others[0], args.resample, args.samples, args.seed)
        result |= {"against": other_scores.to_json(), "bootstrap": test.to_json()}
        notes.append(f"Against {args.against}:\n{format_side_by_side(scores, other_scores)}")
        notes.append(str(test))

    if args.html:
        title = f"{args.predicted} scored on {args.gold}" if args.predicted else args.gold
        write_report(args.html, gold, predicted, title, "\n\n".join(notes))
        logger.info("Wrote the report to %s.", args.html)
    if args.json:
        print(json.dumps(result, indent=2))
    else:
        print(format_scores(scores), *notes, sep="\n\n")


# The gold, each system's predictions, and the share of equal tags where there are tags.
_Inputs = tuple[list[Document], list[list[Document]], float | None]


def _read_pair(args: argparse.Namespace) -> _Inputs:
    options = read_options(args)
    gold = list(read_input(args.gold, args.format, options))
    systems = [
        read_predictions(path, gold, args.predicted_from, None if args.predicted_from else options)
        for path in filter(None, [args.predicted, args.against])
    ]
    return gold, systems, None


def _read_conlleval(args: argparse.Namespace) -> _Inputs:
    encoding = read_options(args).encoding
    tagged = read_conlleval(args.gold, encoding)
    systems = [tagged.predicted]
    if args.against:
        other = read_conlleval(args.against, encoding)
        ours, theirs = line_up(tagged.gold, other.gold, names=[args.gold, args.against])
        for mine, yours in zip(ours, theirs, strict=True):
            if unshared := set(mine.entities) ^ set(yours.entities):
                entity = min(unshared, key=lambda entity: entity.key)
                raise UserError(
                    f"{args.gold} and {args.against} have different gold tags, first at "
                    f"{entity.text!r} ({entity.label}). Compare systems on the same gold."
                )
        systems.append(other.predicted)
    return tagged.gold, systems, tagged.accuracy


def _within(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return int(text)

    return whole_number
