"""The state of a run's folder, and who may write to it. Imports no torch."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock, Timeout

from span_ner.errors import UserError
from span_ner.files import cache_folder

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
    names = [path.name for path in folder.iterdir()]
    ours = all(any(fnmatch(name, pattern) for pattern in _START_FILES) for name in names)
    if names == ["config.json"]:  # stopped while writing it, or a file of the user's
        content = (folder / "config.json").read_bytes()
        return not content or b'"include_in_archive"' in content
    return ours and {"config.json", "meta.json"} <= set(names)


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
    is_run = (folder / "config.json").exists() and (
        (folder / "meta.json").exists() or is_failed_start(folder)
    )
    if not is_run or Path.cwd().is_relative_to(folder.resolve()):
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
    """The two files that mark a run go last, so that what a kill leaves is still known as one."""
    order = {"metrics.json": -1, "meta.json": 1, "config.json": 2}
    for path in sorted(folder.iterdir(), key=lambda path: order.get(path.name, 0)):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
