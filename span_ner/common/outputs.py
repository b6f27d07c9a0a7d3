"""The guard on all that is written: never over an input, and under its name only once whole."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import IO, Any

from span_ner.common.scratch import clear_abandoned, scratch_folder, set_aside
from span_ner.errors import UserError

Paths = Iterable[str | Path | None]
_Identity = tuple[int, int]  # device and inode: the same through any link
_DESCRIPTOR_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")


@dataclass
class _Guard:
    existing: dict[_Identity, Path]  # the outputs that will be replaced
    read: list[Path] = field(default_factory=list)  # those of them that a reader opened


_guard: ContextVar[_Guard | None] = ContextVar("guard", default=None)


@contextmanager
def guard_outputs(outputs: Paths, inputs: Paths, *, force: bool = True) -> Iterator[None]:
    """Refuse, before any work, outputs that would destroy something. Do the job within the block.

    outputs: every file and folder that the job writes. None and "-" are passed over.
    inputs: what it reads. A folder stands for all that is in it, and not hidden.
    force: whether an output that is no input may be replaced.

    A file that a reader finds by itself, such as the text beside a brat file, is known only once
    it is read. It is refused then, before anything is replaced.
    """
    targets = [path for path in _named(outputs) if _identity(path) or not path.exists()]
    for target in targets:
        clear_abandoned(target.resolve())
    _check_apart(targets)
    existing = {identity: path for path in targets if (identity := _identity(path))}
    for source in _named(inputs) if existing else ():
        _check_input(source, existing)
    if not force:
        refuse_existing(targets)
    token = _guard.set(_Guard(existing))
    try:
        yield
    finally:
        _guard.reset(token)


def refuse_existing(outputs: Iterable[Path]) -> None:
    for path in outputs:
        if path.exists() and not is_stream(path) and (path.is_file() or any(path.iterdir())):
            raise UserError(f"{path} exists. Name another output, or replace it with --force.")


def note_input(path: str | Path) -> None:
    """Readers tell of each file that they open. This does not raise: they may skip bad files."""
    guard = _guard.get()
    if guard and guard.existing and (identity := _identity(Path(path))) in guard.existing:
        guard.read.append(guard.existing[identity])


@contextmanager
def atomic_write(path: str | Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file that appears at `path` only once it is whole. Text is UTF-8, written as given."""
    path = Path(path)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file to write.")
    _check_none_was_read()
    if is_stream(path):
        with _open_for_writing(path, binary) as stream:
            yield stream
        return
    with scratch_folder(path.resolve()) as folder:
        with _open_for_writing(folder / "draft", binary) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        put_in_place(folder / "draft", path)


@contextmanager
def atomic_folder(path: str | Path, replace: bool = False) -> Iterator[Path]:
    """An empty folder, which appears at `path` if the block ends well. See `put_in_place`."""
    with scratch_folder(Path(path).resolve()) as folder:
        (folder / "draft").mkdir()
        yield folder / "draft"
        put_in_place(folder / "draft", Path(path), replace)


def put_in_place(draft: Path, path: Path, replace_folder: bool = False) -> None:
    """Rename a whole file or folder to `path`, with the permissions of what was there.

    replace_folder: whether a folder with something in it goes. The caller checks what that is.
    """
    _check_none_was_read()
    path = path.resolve()  # write through a symbolic link
    if path.exists():
        _copy_permissions(path, draft)
    if replace_folder and path.is_dir():
        with set_aside(path):
            draft.rename(path)
    else:
        os.replace(draft, path)


def is_stream(path: Path) -> bool:
    """A pipe, a device or a name such as /dev/stdout, which cannot be renamed over."""
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or str(path.parent) in _DESCRIPTOR_FOLDERS


def _named(paths: Paths) -> list[Path]:
    return [Path(path) for path in paths if path and str(path) != "-"]


def _identity(path: Path) -> _Identity | None:
    """Of a file or a folder. None for anything else, and for nothing."""
    try:
        status = path.stat()
    except OSError:
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


def _check_apart(outputs: list[Path]) -> None:
    for first, second in combinations(outputs, 2):
        if first.resolve() == second.resolve() and not is_stream(first):
            raise UserError(f"{second} would be written twice. Give each output its own name.")


def _check_input(source: Path, outputs: dict[_Identity, Path]) -> None:
    for path in _within(source):
        if (identity := _identity(path)) in outputs:
            what = "an input" if path == source else f"part of the input {source}"
            raise UserError(f"{outputs[identity]} is {what}. Name another output.")
    for folder in source.resolve().parents if source.exists() else ():
        if (identity := _identity(folder)) in outputs:
            raise UserError(f"{outputs[identity]} holds the input {source}. Name another output.")


def _within(source: Path) -> Iterator[Path]:
    """The path itself, and all that is not hidden below it. A link is followed, once."""
    yield source
    seen = set()
    for folder, folders, names in os.walk(source, followlinks=True):
        if (identity := _identity(Path(folder))) in seen:
            folders.clear()
            continue
        seen.add(identity)
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _check_none_was_read() -> None:
    if (guard := _guard.get()) and guard.read:
        raise UserError(f"{guard.read[0]} is read as part of the input. Name another output.")


def _copy_permissions(replaced: Path, draft: Path) -> None:
    status = replaced.stat()
    for user in (status.st_uid, -1):  # only root may give a file away
        with suppress(OSError):
            os.chown(draft, user, status.st_gid)
            break
    mode = stat.S_IMODE(status.st_mode)
    if draft.stat().st_gid != status.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # another group gets what others had
    with suppress(OSError):  # some file systems have no modes
        draft.chmod(mode)


def _open_for_writing(path: Path, binary: bool) -> IO[Any]:
    if binary:
        return path.open("wb")
    # A lone surrogate becomes `\udXXX`, which JSON reads back as the same code point.
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
