"""The state of a run's folder, and who may write to it. Imports no torch."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock, Timeout

from span_ner.common.files import cache_folder
from span_ner.common.scratch import is_draft_of
from span_ner.errors import UserError

# All that a run writes before its first checkpoint is whole.
_START_FILES = (
    "config.json",
    "meta.json",
    "run.json",
    "out*.log",
    "assets",
    "vocabulary",
    "log",
    "metrics_epoch_0.json",
    ".*.tmp",
    "*.tmp",
)


def is_finished(folder: Path) -> bool:
    """An interrupted run may have an archive too, but it has no final metrics."""
    return (folder / "metrics.json").is_file() and (folder / "model.tar.gz").is_file()


def is_failed_start(folder: Path) -> bool:
    """A run writes `config.json` and then `meta.json`, each as a draft that is renamed."""
    names = {path.name for path in folder.iterdir()}
    if names == {"config.json"}:  # stopped between the two, or a file of the user's
        content = (folder / "config.json").read_bytes()
        return not content or b'"include_in_archive"' in content
    if len(names) == 1:
        return is_draft_of("config.json", names.pop())
    has_meta = any(name == "meta.json" or is_draft_of("meta.json", name) for name in names)
    return "config.json" in names and has_meta and all(map(_is_start_file, names))


def _is_start_file(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _START_FILES)


@contextmanager
def claim(folder: Path, recover: bool, force: bool) -> Iterator[None]:
    """Holds the folder for one run, and clears it if it is forced or holds only a failed start."""
    if recover and force:
        raise UserError("--recover goes on with a run and --force deletes it. Choose one.")
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder with -s.")
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:32]
    (cache_folder() / "locks").mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache_folder() / "locks" / name)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another run is writing to {folder}. Name another with -s.") from None
    try:
        if folder.exists() and any(folder.iterdir()):
            _make_room(folder, recover, force)
        yield
    finally:
        lock.release()


def _make_room(folder: Path, recover: bool, force: bool) -> None:
    is_marked = (folder / "config.json").exists() and (folder / "meta.json").exists()
    if not (is_marked or is_failed_start(folder)) or Path.cwd().is_relative_to(folder.resolve()):
        raise UserError(f"{folder} holds files that are not a run's. Name another folder with -s.")
    if force or is_failed_start(folder):
        _empty(folder)
    elif is_finished(folder):
        raise UserError(
            f"{folder} holds a finished run. Name another folder with -s, "
            "or overwrite it with --force."
        )
    elif not recover:
        raise UserError(
            f"{folder} holds an unfinished run. Go on with --recover, start again with --force, "
            "or name another folder with -s."
        )


def _empty(folder: Path) -> None:
    for path in sorted(folder.iterdir(), key=_deletion_order):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _deletion_order(path: Path) -> int:
    """Whenever a kill stops the deleting, what is left can be recovered or is a failed start."""
    if fnmatch(path.name, "model_state_*"):  # a checkpoint is found by this half
        return 1
    marks = {"metrics.json": 0, "meta.json": 4, "config.json": 5}
    return marks.get(path.name, 3 if _is_start_file(path.name) else 2)
