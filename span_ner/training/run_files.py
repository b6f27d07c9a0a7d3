"""Which files a run writes, and the state that they show it to be in. Imports no torch."""

import os
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from span_ner.storage.hub import ARCHIVE

CONFIG, MODEL_CARD = "config.json", "README.md"
INPUTS = ".inputs.json"  # the first file to be written: see `recovery.record_inputs`

# Before the first checkpoint is whole, and after.
_EARLY = r"\.inputs\.json|(config|meta|run|metrics_epoch_0)\.json|out(_worker\d+)?\.log"
_LATE = (
    r"README\.md|metrics(_epoch_\d+)?\.json|model\.tar\.gz|(best|weights)(_w\d+)?\.th"
    r"|(model|training)_state_e\d+_b\d+(_w\d+)?\.th"
)
_FOLDERS = ("assets", "log", "vocabulary")
_IN_FOLDERS = (
    r"assets/(span_ner|threshold|word_rules|piece_spans)\.json"
    r"|assets/(earlier|encoder|frozen|proposer|(vectors|transformer)-\w{8}|\.making-\w+)/.+"
    r"|log/(train|validation)/events\.out\.tfevents\.[^/]+|vocabulary/[^/]+\.txt"
)
_DRAFT = r"(\w+/)?\.[^/]+\.([0-9a-f]{8}|link)\.tmp(/.+)?"  # of a file that was being written
_IS_EARLY = re.compile("|".join([_EARLY, _IN_FOLDERS, _DRAFT])).fullmatch
_IS_OURS = re.compile("|".join([_EARLY, _LATE, _IN_FOLDERS, _DRAFT])).fullmatch


def is_finished(folder: Path) -> bool:
    """An interrupted run may have an archive too, but it has no final metrics."""
    return (folder / "metrics.json").is_file() and (folder / ARCHIVE).is_file()


def is_run(folder: Path) -> bool:
    """Whether a run began here. Those of earlier releases are known by AllenNLP's `meta.json`."""
    if any(folder.glob(INPUTS)) or any(folder.glob(f".{INPUTS}.*.tmp")):
        return True
    meta = folder / "meta.json"
    return meta.is_file() and bool(re.fullmatch(rb'\{"version": "[\w.]+"\}', meta.read_bytes()))


def is_blank(folder: Path) -> bool:
    """Whether it holds nothing, or only what a run writes before its first checkpoint."""
    names = list(_files(folder))
    return not names or (is_run(folder) and all(map(_IS_EARLY, names)))


def belongs_to_run(name: str) -> bool:
    """Of a name directly in a run's folder."""
    return name in _FOLDERS or bool(_IS_OURS(name))


def delete_run(folder: Path) -> None:
    """Delete the files that a run wrote, and the folders below that this leaves empty.

    The marks go last, so that what a kill leaves is still known for a run.
    """
    names = [name for name in _files(folder) if _IS_OURS(name) and not (folder / name).is_symlink()]
    if MODEL_CARD in names and _has_own_card(folder):
        (folder / MODEL_CARD).unlink()
    marks = [name for name in ("meta.json", INPUTS) if name in names]
    for name in set(names) - {MODEL_CARD, *marks}:
        (folder / name).unlink()
    for inner, names_below, _ in os.walk(folder, topdown=False):
        for name in names_below:
            with suppress(OSError):  # it is not empty
                os.rmdir(Path(inner, name))
    for name in marks:
        (folder / name).unlink()


def _files(folder: Path) -> Iterator[str]:
    """Their paths from `folder`. A link to a folder counts as a file."""
    for inner, folders, names in os.walk(folder):
        links = [name for name in folders if Path(inner, name).is_symlink()]
        yield from (Path(inner, name).relative_to(folder).as_posix() for name in [*names, *links])


def _has_own_card(folder: Path) -> bool:
    """Whether the model card is still the one in the archive. People add to it."""
    try:
        with tarfile.open(folder / ARCHIVE) as archive:
            written = archive.extractfile(MODEL_CARD)
            return written is not None and written.read() == (folder / MODEL_CARD).read_bytes()
    except (OSError, KeyError, EOFError, tarfile.TarError, zlib.error):
        return False
