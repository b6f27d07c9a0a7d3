"""Who may write to a run's folder, and where in it a new run is trained. Imports no torch."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from span_ner.common.files import cache_folder
from span_ner.errors import UserError
from span_ner.training.inputs import named_values
from span_ner.training.replacement import Replacement
from span_ner.training.run_files import belongs_to_run, delete_run, is_blank, is_finished, is_run


@contextmanager
def claim(
    folder: Path, config: dict[str, Any], recover: bool = False, force: bool = False
) -> Iterator[Path]:
    """Holds `folder` for one run, and gives the folder to train in.

    That is another one if an earlier run is there, which is replaced as the block ends well.
    """
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder with -s.")
    replacement = Replacement(folder)
    with _locked(folder):
        replacement.complete()  # if a kill cut that short
        try:
            yield _make_room(replacement, config, recover, force)
        except Exception:
            if is_blank(replacement.draft):
                replacement.call_off()
            raise
        replacement.complete()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:32]
    (cache_folder() / "locks").mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache_folder() / "locks" / name)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another run is writing to {folder}. Name another with -s.") from None
    try:
        yield
    finally:
        lock.release()


def _make_room(
    replacement: Replacement, config: dict[str, Any], recover: bool, force: bool
) -> Path:
    folder, draft = replacement.folder, replacement.draft
    if not folder.exists() or not any(folder.iterdir()):
        return folder
    if not is_run(folder) or Path.cwd().is_relative_to(folder.resolve()):
        raise UserError(f"{folder} holds files that are not a run's. Name another folder with -s.")
    if replacement.is_begun and not is_blank(draft):
        if recover:
            return draft
        if not force:
            raise _unfinished(folder)
        if _reads_from(draft, config):
            raise UserError(f"The new run reads from {draft}. Name another folder with -s.")
    elif is_blank(folder) and not _reads_from(folder, config):
        delete_run(folder)
        return folder

    is_continued = _reads_from(folder, config.get("initial_model"))
    if force or (replacement.is_begun if recover else is_continued):
        return replacement.begin(keep_earlier=_reads_from(folder, config))
    if recover:
        replacement.discard()
        return folder
    if is_finished(folder):
        raise UserError(
            f"{folder} holds a finished run. Name another folder with -s, "
            "or replace it with --force."
        )
    raise _unfinished(folder)


def _reads_from(folder: Path, config: Any) -> bool:
    """Whether a config names the run in `folder`, or a file of it."""
    run = Path(os.path.realpath(folder))
    for key, value in named_values(config):
        if key != "type" and os.path.exists(path := os.path.expanduser(value)):
            named = Path(os.path.realpath(path))
            if named == run or (
                named.is_relative_to(run) and belongs_to_run(named.relative_to(run).parts[0])
            ):
                return True
    return False


def _unfinished(folder: Path) -> UserError:
    return UserError(
        f"{folder} holds an unfinished run. Go on with --recover, start again with --force, "
        "or name another folder with -s."
    )
