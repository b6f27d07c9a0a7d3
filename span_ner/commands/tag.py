"""`allennlp tag`"""

import argparse

from span_ner.bulk.chunks import CHUNK_CHARACTERS
from span_ner.bulk.tagging import OnRay, tag_files
from span_ner.commands.model_arguments import add_model_arguments, model_options
from span_ner.formats import add_read_arguments, read_options
from span_ner.formats.terms.lists import add_terms_argument
from span_ner.formats.writing import add_write_arguments, choose_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="files, folders, archives or named pipes")
    add(
        "--output-file", metavar="F", required=True, help="records, unless F or --to says otherwise"
    )
    add("--no-text", action="store_true", help="leave the documents' text out of the records")
    add("-f", "--force", action="store_true", help="replace F, or an unfinished job that differs")
    add(
        "--chunk-characters",
        metavar="N",
        type=_positive,
        default=CHUNK_CHARACTERS,
        help="how much text is tagged between saves (default: %(default)s)",
    )
    add = parser.add_argument_group("Ray").add_argument
    add("--ray", action="store_true", help="tag in many processes, on Ray Data")
    add(
        "--ray-address",
        metavar="ADDRESS",
        help="a cluster to join: auto, or HOST:PORT (default: RAY_ADDRESS, or a Ray on loopback)",
    )
    add("--ray-workers", metavar="N", type=_positive, help="default: one a GPU, or else one a core")
    add_terms_argument(parser)
    add_write_arguments(parser)
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> int:
    on_ray = args.ray or args.ray_address or args.ray_workers
    options = read_options(args)
    done = tag_files(
        args.model,
        args.paths,
        args.output_file,
        format=args.format,
        options=options,
        to=choose_output(args, args.output_file),
        with_text=not args.no_text,
        terms=args.terms or (),
        patterns=args.patterns or (),
        force=args.force,
        chunk_characters=args.chunk_characters,
        ray=OnRay(args.ray_address, args.ray_workers) if on_ray else None,
        progress=not args.file_friendly_logging,
        **model_options(args),
    )
    return 1 if done.problems and not options.skip_bad else 0


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)
