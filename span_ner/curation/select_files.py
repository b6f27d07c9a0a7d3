"""What `allennlp select` does: writes the texts of some files that are most worth annotating."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from span_ner.common.outputs import guard_outputs
from span_ner.corpora.sources import Source, locate_input
from span_ner.curation.selection import Selection, select
from span_ner.errors import UserError
from span_ner.formats import Notes, ReadOptions
from span_ner.formats.writing import Output
from span_ner.loading import load
from span_ner.storage.model_files import model_inputs

logger = logging.getLogger(__name__)


def select_files(
    model: str | Path,
    paths: Sequence[str | Path],
    output: str | Path,
    words: int,
    *,
    exclude: Sequence[str | Path] = (),
    format: str | None = None,
    options: ReadOptions | None = None,
    to: Output | None = None,
    force: bool = False,
    progress: bool = False,
    **model_options: Any,
) -> Selection:
    """The arguments are the command's flags, and `model_options` are those of `load`."""
    if words < 1:
        raise UserError(f"--words must be 1 or more, not {words}.")
    to, notes = to or Output.for_file(output), Notes()
    if to.redacts:
        raise UserError("select writes texts to annotate. Redact its output with allennlp tag.")
    options = replace(options or ReadOptions(), texts_only=True)
    sources = [locate_input(path, format, options) for path in paths]
    excluded = [locate_input(path, None, ReadOptions(texts_only=True)) for path in exclude]
    inputs = [file for source in (*sources, *excluded) for file in source.files]
    inputs += model_inputs(model, model_options.get("weights_file"))
    with guard_outputs(to.targets(output), inputs, force=force):
        tagger = load(model, **model_options)
        read = Source.read_with_ids if to.needs_ids(output) else Source.read
        texts = chain.from_iterable(read(source, notes) for source in sources)
        try:
            with to.open(output, notes) as write:
                chosen = select(
                    tagger,
                    tqdm(texts, unit=" texts", disable=None if progress else True, leave=False),
                    words,
                    chain.from_iterable(source.read() for source in excluded),
                )
                if not chosen.documents:
                    raise UserError(f"No text can be chosen. {_left_out(chosen)}")
                write(chosen.documents)
        finally:
            notes.log()
    logger.info(
        f"Chose {len(chosen.documents):,} of {chosen.read:,} texts, with {chosen.words:,} words. "
        + _left_out(chosen)
    )
    return chosen


def _left_out(chosen: Selection) -> str:
    if not chosen.read:
        return "The input holds none."
    said = f"Passed over as near-duplicates: {chosen.near_duplicates:,}."
    if chosen.too_long:
        said += (
            f" Longer than --words: {chosen.too_long:,}. A text is chosen whole; to choose among "
            "lines use --lines, and among a column file's sentences --documents sentence."
        )
    return said
