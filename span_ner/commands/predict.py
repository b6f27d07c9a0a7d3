"""`allennlp predict`"""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from span_ner.bulk.finishing import Finishing
from span_ner.commands.model_arguments import add_model_arguments, load_tagger
from span_ner.common.outputs import guard_outputs
from span_ner.corpora.sources import Source, locate_input
from span_ner.document import Document
from span_ner.formats import Notes, add_read_arguments, read_options
from span_ner.formats.files.json_files import json_line
from span_ner.formats.shared.notes import places_only
from span_ner.formats.shared.review import with_suggestions
from span_ner.formats.standard.record import to_record
from span_ner.formats.standard.redacted import Notices
from span_ner.formats.terms.lists import add_terms_argument, term_files
from span_ner.formats.writing import Output, add_write_arguments, choose_output
from span_ner.storage.model_files import model_inputs

ALLENNLP_FLAGS = (
    "--predictor",
    "--predictor-args",
    "--dataset-reader-choice",
    "--compression-type",
    "--multitask-head",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "input", metavar="INPUT", help="records, a table, or a text a line; - is standard input"
    )
    parser.add_argument(
        "--output-file", metavar="F", help="write here too; only records are also printed"
    )
    parser.add_argument("--silent", action="store_true", help="do not print the result")
    parser.add_argument(
        "--use-dataset-reader", action="store_true", help="INPUT is annotated data, in any format"
    )
    add_terms_argument(parser)
    add_write_arguments(parser)
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    source, target = _source(args), args.output_file or "-"
    output = choose_output(args, target)
    lists = term_files([*(args.terms or ()), *(args.patterns or ())])
    inputs = [*source.files, *lists, *output.redaction.files]
    inputs += model_inputs(args.model, args.weights_file)
    with guard_outputs(output.targets(target), inputs), places_only(output.redacts):
        _predict(args, source, output)


def _predict(args: argparse.Namespace, source: Source, output: Output) -> None:
    notes, notices = Notes(), Notices()
    options = read_options(args)
    finishing = Finishing.read(output, options, args.terms or (), args.patterns or (), args.flat)
    output = replace(output, redactor=finishing.redactor, is_redacted=output.redacts)
    tagger = load_tagger(args)
    finishing.check_labels(tagger.labels)
    texts = _read(source, notes, output, args.output_file or "-")
    documents: Iterable[Document] = finishing.run(tagger, texts, notices)
    try:
        if output.format == "record" and not args.silent:
            documents = _printed(documents)
        if args.output_file or not (args.silent or output.format == "record"):
            output.write(documents, args.output_file or "-", notes)
        else:
            for _ in documents:
                pass
    finally:
        notes.log()
        notices.log()
    sys.stdout.flush()


def _source(args: argparse.Namespace) -> Source:
    """A text file has a document a line, unless it is in a folder or its format is named."""
    options = with_suggestions(read_options(args))
    if args.to == "redacted":  # the given entities are hidden too, under their new labels
        options = replace(options, for_redaction=not options.texts_only)
    else:
        options = replace(options, rename_labels=None, drop_labels=None)
    if not args.use_dataset_reader:
        options = replace(
            options,
            lines=options.lines or not (args.format or Path(args.input).is_dir()),
            texts_only=options.texts_only or args.format in (None, "record"),
        )
    return locate_input(args.input, args.format, options)


def _read(source: Source, notes: Notes, output: Output, path: str) -> Iterator[Document]:
    """The record of a line has only its text and entities."""
    with_ids = output.needs_ids(path)
    for placed in source.read_with_places(notes):
        if output.format == "record" and placed.file.format == "text" and placed.file.options.lines:
            placed.document.id = None
        yield placed.with_id() if with_ids else placed.document


def _printed(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:  # records are UTF-8, whatever the terminal's locale
        sys.stdout.buffer.write(json_line(to_record(document)).encode("utf-8", "backslashreplace"))
        yield document
