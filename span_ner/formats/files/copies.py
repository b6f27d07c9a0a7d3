"""Temporary copies of archives and pipes, which no message or id mentions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from span_ner.common.scratch import scratch_folder
from span_ner.errors import UserError

_ORIGINALS: dict[str, str] = {}  # the path of each copy that is being read -> what it is a copy of


def as_named(text: str) -> str:
    """The text, with the user's own name for each copy."""
    for copy, original in reversed(list(_ORIGINALS.items())):  # an archive may come from a pipe
        text = text.replace(copy, original)
    return text


@contextmanager
def standing_for(copy: Path, original: Path) -> Iterator[None]:
    """Within the block, `as_named` and any UserError call the copy by the original's name."""
    _ORIGINALS[str(copy)] = str(original)
    try:
        yield
    except UserError as error:
        error.args = (as_named(str(error)),)
        raise
    finally:
        _ORIGINALS.pop(str(copy), None)


@contextmanager
def temporary_copy(original: Path) -> Iterator[Path]:
    """A free path with the original's name, in a folder that is removed afterwards."""
    with scratch_folder() as folder:
        copy = folder / original.name
        with standing_for(copy, original):
            yield copy
