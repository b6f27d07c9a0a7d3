"""`allennlp convert IN OUT`: between formats, and into train, dev and test."""

import argparse
from pathlib import Path

from span_ner.corpora.conversion import convert
from span_ner.formats import add_read_arguments, read_options
from span_ner.formats.terms.lists import add_terms_argument
from span_ner.formats.writing import add_write_arguments, choose_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="IN",
        type=Path,
        help="a file, a folder, an archive, corpus:NAME/SPLIT or -",
    )
    parser.add_argument(
        "output", metavar="OUT", type=Path, help="a file or -; a folder for brat and for --split"
    )
    parser.add_argument("--split", metavar="8:1:1", help="shares of documents in train, dev, test")
    parser.add_argument("--seed", type=int, help="another number gives another split")
    parser.add_argument("--flat", action="store_true", help="keep only the outermost entities")
    parser.add_argument("-f", "--force", action="store_true", help="replace an existing output")
    add_terms_argument(parser)
    add_write_arguments(parser)
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    convert(
        args.input,
        args.output,
        format=args.format,
        options=read_options(args),
        to=choose_output(args, args.output),
        split=args.split,
        seed=args.seed,
        flat=args.flat,
        terms=args.terms or (),
        patterns=args.patterns or (),
        force=args.force,
    )
