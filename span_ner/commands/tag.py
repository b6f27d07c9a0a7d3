"""`allennlp tag`"""

import argparse
import errno
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import accumulate

from span_ner.bulk.chunks import Job, Position, TaggedChunk
from span_ner.bulk.fingerprints import fingerprints
from span_ner.bulk.finishing import Finishing
from span_ner.bulk.output import ResumableOutput
from span_ner.bulk.sources import InputSettings, find_sources
from span_ner.commands.model_arguments import add_model_arguments, load_tagger
from span_ner.errors import UserError
from span_ner.formats import Notes, add_read_arguments, read_options
from span_ner.formats.shared.notes import printable
from span_ner.formats.terms.lists import add_terms_argument, read_terms
from span_ner.formats.writing import add_write_arguments, choose_output
from span_ner.storage.hub import find_model

logger = logging.getLogger(__name__)

MAX_SHOWN_PROBLEMS = 50
_RESULT_FLAGS = ("threshold", "flat", "overrides", "include_package")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="files, folders, archives or named pipes")
    add(
        "--output-file", metavar="F", required=True, help="records, unless F or --to says otherwise"
    )
    add("--no-text", action="store_true", help="leave the documents' text out of the records")
    add("--force", action="store_true", help="replace F, or an unfinished job that differs")
    add(
        "--chunk-characters",
        metavar="N",
        type=_positive,
        default=200_000,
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
    args.ray = bool(args.ray or args.ray_address or args.ray_workers)
    output = ResumableOutput(args.output_file, args.force, choose_output(args, args.output_file))
    try:
        with output:
            job = _job(args, output)
            flags = {name: getattr(args, name) for name in _RESULT_FLAGS}
            flags |= {"converted": True} if output.output else {}
            flags |= {"terms": job.finishing.terms.digest} if job.finishing.terms else {}
            if output.start(fingerprints(job, find_model(args.model), args.weights_file, flags)):
                logger.info("Going on after %s documents.", f"{output.progress.documents:,}")
            if output.progress.position.source < len(job.sources):
                _tag(job, output, args)
            output.finish()
    except KeyboardInterrupt:
        logger.warning("%s", _how_to_resume(output))
        raise
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UserError(
            f"The disk is full ({error.strerror}), so {output.path} is not finished. "
            f"Free some space. {_how_to_resume(output)}"
        ) from error
    done = output.progress
    logger.info(
        "%s", f"Wrote {done.documents:,} documents and {done.entities:,} entities to {output.path}."
    )
    if done.problems:
        listed = f"listed in {output.errors_path}"
        verdict = "Skipped" if args.read_skip_bad else "error:"
        logger.warning(
            "%s inputs that could not be tagged: %s, %s.", verdict, f"{done.problems:,}", listed
        )
    return 1 if done.problems and not args.read_skip_bad else 0


def _job(args: argparse.Namespace, output: ResumableOutput) -> Job:
    options, notes = read_options(args), Notes()
    if args.no_text and output.output and output.output.format != "table":
        raise UserError(f"--to {output.output.format} needs the text. Leave out --no-text.")
    settings = InputSettings(args.format, options)
    own_files = [output.path, output.folder, output.errors_path]
    sources = find_sources(args.paths, settings, notes, own_files, output.pipe_copies)
    notes.log()
    finishing = Finishing(options, read_terms(args.terms, options), args.flat)
    is_converted = output.output is not None
    with_text = is_converted or not args.no_text
    return Job(sources, settings, args.chunk_characters, with_text, is_converted, finishing)


def _tag(job: Job, output: ResumableOutput, args: argparse.Namespace) -> None:
    from tqdm import tqdm

    sizes = [source.path.stat().st_size for source in job.sources] + [0]
    starts = list(accumulate(sizes, initial=0))

    def bytes_read(position: Position) -> int:
        """Within a file, its text stands in for its bytes."""
        return starts[position.source] + min(position.characters, sizes[position.source])

    with ExitStack() as stack:
        chunks = _tagged_chunks(job, output, args, stack)
        bar = tqdm(
            total=starts[-1],
            initial=bytes_read(output.progress.position),
            unit="B",
            unit_scale=True,
            disable=True if args.file_friendly_logging else None,  # None: only on a terminal
        )
        stack.enter_context(bar)
        for chunk in chunks:
            room = max(MAX_SHOWN_PROBLEMS - output.progress.problems, 0)
            output.append(chunk)
            for message in [*chunk.notices, *chunk.problems[:room]]:
                bar.clear()
                logger.warning("%s", printable(message))
            bar.update(bytes_read(chunk.end) - bar.n)
            bar.set_postfix_str(f"{output.progress.documents:,} documents")


def _tagged_chunks(
    job: Job, output: ResumableOutput, args: argparse.Namespace, stack: ExitStack
) -> Iterator[TaggedChunk]:
    start = output.progress.position
    if not args.ray:
        tagger = load_tagger(args)
        labels = job.finishing.labels(tagger.labels)
        if output.output:
            output.output.check_labels(labels)
        return (job.tag(tagger, chunk) for chunk in job.chunks(start))

    from span_ner.bulk.ray_cluster import connected

    address = args.ray_address or os.environ.get("RAY_ADDRESS") or None
    stack.enter_context(connected(address, args.ray_workers))

    from span_ner.bulk.ray_job import tag_on_ray  # imports Ray, which must be configured first

    return stack.enter_context(closing(tag_on_ray(job, start, args)))


def _how_to_resume(output: ResumableOutput) -> str:
    saved = output.progress.documents
    return f"{saved:,} documents are saved in {output.folder}. Run the same command to go on."


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)
