"""`allennlp select`: pick the texts most worth annotating next. See docs/few-labels.md."""

import argparse

from span_ner.commands.model_arguments import add_model_arguments, model_options
from span_ner.curation.select_files import select_files
from span_ner.formats import add_read_arguments, read_options
from span_ner.formats.writing import add_write_arguments, choose_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("paths", metavar="PATH", nargs="+", help="files or folders of texts")
    parser.add_argument(
        "--words", metavar="N", type=int, required=True, help="the most words to choose in all"
    )
    parser.add_argument(
        "--output-file", metavar="F", required=True, help="the texts, with the model's entities"
    )
    parser.add_argument(
        "--exclude",
        metavar="DATA",
        action="append",
        default=[],
        help="choose nothing that nearly repeats these texts, such as the training data",
    )
    parser.add_argument("-f", "--force", action="store_true", help="replace an existing output")
    add_write_arguments(parser, redacts=False)
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    select_files(
        args.model,
        args.paths,
        args.output_file,
        args.words,
        exclude=args.exclude,
        format=args.format,
        options=read_options(args),
        to=choose_output(args, args.output_file),
        force=args.force,
        progress=not args.file_friendly_logging,
        **model_options(args),
    )
