"""`allennlp audit`: list the annotations most likely to be wrong. See docs/curation.md."""

import argparse
import logging
from collections import Counter
from pathlib import Path

from span_ner.common.distribution import require_full_install
from span_ner.common.outputs import atomic_write
from span_ner.corpora.sources import locate_input
from span_ner.curation.page import write_page
from span_ner.curation.suspects import Suspect, candidates, find_suspects
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import add_read_arguments, read_options
from span_ner.formats.files.json_files import write_json_lines
from span_ner.loading import load

logger = logging.getLogger(__name__)

FOLDS = 5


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
    source = locate_input(args.data, args.format, read_options(args))
    page = args.html or args.output_file.parent / f"{args.output_file.stem}.html"
    if len({path.resolve() for path in (source.path, args.output_file, page)}) < 3:
        raise UserError("DATA, --output-file and --html must be three different files.")
    for path in (args.output_file, page):
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name a file to write.")
    documents = list(source.read())
    if not any(document.entities for document in documents):
        raise UserError(f"{args.data} holds no entity to audit. To tag text, use allennlp predict.")

    predicted, labels = (_by_model if args.model else _by_folds)(args, documents)
    suspects = find_suspects(documents, predicted, labels)
    with atomic_write(args.output_file) as stream:
        write_json_lines((suspect.to_record(documents) for suspect in suspects), stream)
    write_page(page, f"Audit of {args.data}", suspects, documents, predicted)
    print(f"{_summary(suspects, documents)}\nList: {args.output_file}\nPage: {page}")


# Each document's candidates, and the labels that the model knows, if it may not know them all.
_Predictions = tuple[list[Document], list[str] | None]


def _by_model(args: argparse.Namespace, documents: list[Document]) -> _Predictions:
    training = args.config, args.folds, args.ablations, args.settings, args.serialization_dir
    if any(value not in (None, []) for value in training):
        raise UserError("--model trains nothing. Drop --config, --folds, --with, --set and -s.")
    tagger = load(args.model, args.device, include_package=args.include_package)
    known, given = set(tagger.labels), {e.label for d in documents for e in d.entities}
    if not known & given:
        raise UserError(
            f"The model has the labels {sorted(known)[:10]}, and the data {sorted(given)[:10]}. "
            "Match them with --rename-labels, or leave out --model to cross-validate."
        )
    if unknown := sorted(given - known):
        logger.warning(f"The model does not know {unknown}, so those entities are not audited.")
    if unused := sorted(n for n in known - given if any(d.is_annotated_for(n) for d in documents)):
        logger.warning(
            f"The data never marks {unused}, so all that the model finds of them are suspects. "
            "If they were not looked for, name the others with --annotated-labels."
        )
    return candidates(tagger, documents), tagger.labels


def _by_folds(args: argparse.Namespace, documents: list[Document]) -> _Predictions:
    require_full_install("An audit without --model")
    from span_ner.curation.held_out import CrossValidation

    validation = CrossValidation(
        args.serialization_dir or Path("runs", "audit"),
        FOLDS if args.folds is None else args.folds,
        args.config,
        args.ablations,
        args.settings + ([f"device={args.device}"] if args.device is not None else []),
        args.include_package,
    )
    return validation.predict(documents), None


def _summary(suspects: list[Suspect], documents: list[Document]) -> str:
    kinds = Counter((s.label is not None, s.suggested is not None) for s in suspects)
    return (
        f"Annotations: {sum(len(d.entities) for d in documents):,}. Suspects: {len(suspects):,} "
        f"({kinds[False, True]:,} to add, {kinds[True, True]:,} to change, "
        f"{kinds[True, False]:,} to remove)."
    )
