"""Temporary copies of archives and pipes, which no message or id mentions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from span_ner.common.scratch import scratch_folder
from span_ner.formats.shared.notes import Notes


@contextmanager
def temporary_copy(original: Path, notes: Notes) -> Iterator[tuple[Path, Notes]]:
    """A free path with the original's name, which is removed afterwards, and notes about it."""
    with scratch_folder() as folder:
        copy = folder / original.name
        with notes.about_copy(copy, original) as inner:
            yield copy, inner
