"""Keeps what is in the dev or test data, or nearly so, out of the training data."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from span_ner.corpora.near_copies import have_near_copies
from span_ner.corpora.sources import Source, find_source
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats import Notes
from span_ner.formats.shared.notes import quote


class Kept(NamedTuple):
    """Each source's documents that are trained on, and what to tell the user of the others."""

    documents: list[list[Document]]
    notices: list[str]


def held_out_names(config: dict[str, Any]) -> list[str]:
    """The `held_out` of a config's training reader. `auto` is the dev and the test data."""
    reader = config.get("dataset_reader")
    named = reader.get("held_out") if isinstance(reader, dict) else None
    paths = [config.get("validation_data_path"), config.get("test_data_path")]
    paths = paths if named == "auto" else [named]
    return [name for path in paths for name in (path if isinstance(path, list) else [path]) if name]


def read_without_held_out(
    sources: Sequence[Source],
    held_out: Sequence[str],
    format: str | None = None,
    read_options: dict[str, Any] | None = None,
    notes: Notes | None = None,
) -> Kept:
    """Read the training data, less the documents that have a near copy in `held_out`.

    Data that has all of them, as when one file is given for everything, is not held out at all.
    """
    contents = [list(source.read(notes)) for source in sources]
    texts = [document.text for documents in contents for document in documents]
    left_out: set[int] = set()
    notices = []
    for name in dict.fromkeys(held_out):
        copies = have_near_copies(texts, _texts(name, format, read_options))
        found = {index for index, is_copy in enumerate(copies) if is_copy}
        if found and len(found | left_out) == len(texts):
            notices.append(f"{name} is not held out: it is trained on, so its scores run high.")
        elif new := found - left_out:
            notices.append(
                f"Training leaves out {len(new):,} of {len(texts):,} documents, as {name} has them "
                f"or near copies (first: {quote(texts[min(new)])})."
            )
            left_out |= new
    is_kept = (index not in left_out for index in range(len(texts)))
    return Kept([[each for each in documents if next(is_kept)] for documents in contents], notices)


def _texts(name: str, format: str | None, read_options: dict[str, Any] | None) -> list[str]:
    """There need be no test data. Whatever scores on faulty data reports the fault."""
    with suppress(UserError):
        source = find_source(name, format, read_options)
        if source.path.is_file() or source.path.is_dir():  # a pipe can be read only once
            return [document.text for document in source.read_any(Notes(quiet=True))]
    return []
