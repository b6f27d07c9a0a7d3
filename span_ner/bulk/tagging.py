"""What `allennlp tag` does: tags files into one output, and goes on where it was stopped."""

import errno
import logging
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from tqdm import tqdm

from span_ner.bulk.chunks import CHUNK_CHARACTERS, Job, Position, TaggedChunk
from span_ner.bulk.fingerprints import fingerprints, input_files
from span_ner.bulk.finishing import Finishing
from span_ner.bulk.output import Progress, ResumableOutput
from span_ner.bulk.sources import InputSettings, find_sources
from span_ner.common.outputs import guard_outputs
from span_ner.common.scratch import scratch_folder
from span_ner.corpora.sources import locate_input
from span_ner.errors import UserError
from span_ner.formats import Notes, ReadOptions
from span_ner.formats.shared.notes import places_only, printable
from span_ner.formats.terms.lists import term_files
from span_ner.formats.writing import Output
from span_ner.loading import load
from span_ner.storage.model_files import model_inputs

logger = logging.getLogger(__name__)

MAX_SHOWN_PROBLEMS = 50


@dataclass(frozen=True)
class OnRay:
    """address: a cluster to join; by default RAY_ADDRESS, or a Ray of our own on loopback."""

    address: str | None = None
    workers: int | None = None


def tag_files(
    model: str | Path,
    paths: Sequence[str | Path],
    output: str | Path,
    *,
    format: str | None = None,
    options: ReadOptions | None = None,
    to: Output | None = None,
    with_text: bool = True,
    terms: Sequence[str] = (),
    patterns: Sequence[str] = (),
    force: bool = False,
    chunk_characters: int = CHUNK_CHARACTERS,
    ray: OnRay | None = None,
    progress: bool = False,
    **model_options: Any,
) -> Progress:
    """The arguments are the command's flags, and `model_options` are those of `load`.

    Returns the counts of documents, entities and problems. Bad input is listed, and not raised.
    """
    to, options = to or Output.for_file(output), options or ReadOptions()
    if not with_text and to.format not in ("record", "table", "counts"):
        raise UserError(f"--to {to.format} needs the text. Leave out --no-text.")
    options = replace(options, for_redaction=to.redacts and not options.texts_only)
    finishing = Finishing.read(to, options, terms, patterns, model_options.get("flat", False))
    to = replace(to, redactor=finishing.redactor, is_redacted=to.redacts)
    saved = ResumableOutput(output, force, to)
    inputs = [file for path in paths for file in locate_input(path, format, options).files]
    inputs += [*term_files([*terms, *patterns]), *to.redaction.files]
    inputs += model_inputs(model, model_options.get("weights_file"))
    model_options = {"model": model, **model_options}
    try:
        with ExitStack() as stack:
            stack.enter_context(guard_outputs([*saved.targets(), saved.folder], inputs))
            stack.enter_context(saved)
            stack.enter_context(places_only(to.redacts))
            beside = None if to.redacts else saved.folder / "pipes"  # a copy is not redacted
            copies = stack.enter_context(scratch_folder(beside))
            settings, notes = InputSettings(format, options), Notes()
            sources = find_sources(paths, settings, notes, saved.own_paths, copies)
            notes.log()
            # On Ray, other processes read the files, and cannot tell this one's guard.
            stack.enter_context(guard_outputs(saved.targets(), input_files(sources)))
            converts = saved.output is not None
            with_text = with_text or converts
            job = Job(
                sources, settings, chunk_characters, with_text, converts, finishing, to.redacts
            )
            if saved.start(fingerprints(job, model_options)):
                logger.info("Going on after %s documents.", f"{saved.progress.documents:,}")
            if saved.progress.position.source < len(sources):
                with closing(_tagged_chunks(job, saved, model_options, ray)) as chunks:
                    _save(chunks, job, saved, progress)
            saved.finish()
    except KeyboardInterrupt:
        logger.warning("%s", _how_to_resume(saved))
        raise
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UserError(
            f"The disk is full ({error.strerror}), so {saved.path} is not finished. "
            f"Free some space. {_how_to_resume(saved)}"
        ) from error
    done = saved.progress
    logger.info(
        "%s", f"Wrote {done.documents:,} documents and {done.entities:,} entities to {saved.path}."
    )
    if done.problems:
        verdict = "Skipped" if options.skip_bad else "error:"
        listed = f"{done.problems:,}, listed in {saved.errors_path}"
        logger.warning("%s inputs that could not be tagged: %s.", verdict, listed)
    return done


def _tagged_chunks(
    job: Job, saved: ResumableOutput, model_options: dict[str, Any], ray: OnRay | None
) -> Generator[TaggedChunk, None, None]:
    start = saved.progress.position
    if ray is None:
        tagger = load(**model_options)
        job.finishing.check_labels(tagger.labels)
        yield from (job.tag(tagger, chunk) for chunk in job.chunks(start))
        return

    from span_ner.bulk.ray_cluster import connected

    with connected(ray.address or os.environ.get("RAY_ADDRESS") or None, ray.workers):
        from span_ner.bulk.ray_job import tag_on_ray  # imports Ray, which must be configured first

        yield from tag_on_ray(job, start, model_options, ray.workers)


def _save(chunks: Iterator[TaggedChunk], job: Job, saved: ResumableOutput, progress: bool) -> None:
    sizes = [source.path.stat().st_size for source in job.sources] + [0]
    starts = list(accumulate(sizes, initial=0))
    said: set[str] = set()

    def bytes_read(position: Position) -> int:
        """Within a file, its text stands in for its bytes."""
        return starts[position.source] + min(position.characters, sizes[position.source])

    with tqdm(
        total=starts[-1],
        initial=bytes_read(saved.progress.position),
        unit="B",
        unit_scale=True,
        delay=0.1,  # so not before the model is loaded
        disable=None if progress else True,  # None: only on a terminal
    ) as bar:
        for chunk in chunks:
            room = max(MAX_SHOWN_PROBLEMS - saved.progress.problems, 0)
            saved.append(chunk)
            notices = [notice for notice in chunk.notices if notice not in said]
            said.update(notices)
            for message in [*notices, *chunk.problems[:room]]:
                bar.clear()
                logger.warning("%s", printable(message))
            bar.update(bytes_read(chunk.end) - bar.n)
            bar.set_postfix_str(f"{saved.progress.documents:,} documents")


def _how_to_resume(saved: ResumableOutput) -> str:
    count = saved.progress.documents
    return f"{count:,} documents are saved in {saved.folder}. Run the same command to go on."
