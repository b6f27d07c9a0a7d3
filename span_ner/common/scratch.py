"""Temporary folders that do not outlive a kill for long.

A process holds a lock in each of its own, which the system lifts however the process ends. So
whoever makes the next one in the same place can tell which are abandoned, and clears those.
"""

import atexit
import fcntl
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_LOCK, _CONTENT, _SET_ASIDE = "lock", "content", "set-aside"
_ENDING = re.compile(r"\.[0-9a-f]{8}\.tmp")


@contextmanager
def scratch_folder(beside: Path | None = None) -> Iterator[Path]:
    """An empty, private folder, which is removed as the block ends.

    beside: a path to which something will be renamed from it. Without one, it is in TMPDIR.
    """
    target = beside or Path(tempfile.gettempdir(), "span_ner")
    target.parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned(target)
    while True:
        home = target.with_name(f".{_shortened(target.name)}.{uuid.uuid4().hex[:8]}.tmp")
        with ExitStack() as stack:
            home.mkdir(mode=0o700)
            stack.callback(_clear, home, target)
            try:
                stack.enter_context(_locked(home))
            except (BlockingIOError, FileNotFoundError):
                continue  # in that moment, another process took it for abandoned
            except OSError:
                pass  # where there are no locks, nothing is taken for abandoned
            (home / _CONTENT).mkdir()
            yield home / _CONTENT
            return


@cache
def process_folder() -> Path:
    """A scratch folder that is removed when the process ends."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder())


@contextmanager
def set_aside(target: Path) -> Iterator[None]:
    """Free the name `target` for its replacement. If none comes, also after a kill, it returns."""
    with scratch_folder(target) as folder:
        aside = target.rename(folder.with_name(_SET_ASIDE))
        yield
        aside.rename(folder / "replaced")  # half of it must never return


def clear_abandoned(target: Path) -> None:
    """Remove what killed processes left beside `target`."""
    with suppress(OSError):
        for name in os.listdir(target.parent):
            if is_draft_of(target.name, name):
                _clear_if_abandoned(target.parent / name, target)


def is_draft_of(name: str, found: str) -> bool:
    """Whether `found` names a scratch folder beside the file or folder `name`."""
    return found[:-13] == f".{_shortened(name)}" and bool(_ENDING.fullmatch(found[-13:]))


def _clear_if_abandoned(home: Path, target: Path) -> None:
    with suppress(OSError):
        if home.is_symlink() or home.stat().st_uid != os.getuid():
            return
        if home.is_file():  # as earlier releases left
            home.unlink()
            return
        with _locked(home):
            _clear(home, target)


def _clear(home: Path, target: Path) -> None:
    if os.path.lexists(home / _SET_ASIDE) and not os.path.lexists(target):
        (home / _SET_ASIDE).rename(target)
    shutil.rmtree(home, ignore_errors=True)


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    with open(home / _LOCK, "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not os.path.samestat(os.fstat(lock.fileno()), os.stat(home / _LOCK)):
            raise BlockingIOError
        yield


def _shortened(name: str) -> str:
    return os.fsencode(name)[:200].decode(errors="ignore")  # a name has at most 255 bytes
