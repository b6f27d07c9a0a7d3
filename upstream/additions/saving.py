"""Saving that leaves the old file or the new one, whenever the process dies or the disk fills."""

import copy
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy
import torch


@contextmanager
def atomic_write(path: str | Path, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file that takes the place and the mode of `path` once it is whole."""
    how: dict[str, Any] = {"mode": "wb"}
    if not binary:
        how = {"mode": "w", "encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    is_special = os.path.exists(path) and not os.path.isfile(path)
    if is_special or str(path).startswith(("/dev/fd/", "/dev/std")):
        with open(path, **how) as stream:  # it cannot be renamed over
            yield stream
        return
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with open(draft, **how) as stream:
            with suppress(OSError):
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def save_state(state: Any, path: str) -> None:
    """Like `torch.save`, but the file is whole or absent, and loads with `weights_only`."""
    try:
        with atomic_write(path, binary=True) as stream:
            torch.save(_without_numpy_scalars(state), stream)
    except (OSError, RuntimeError) as error:
        # When a write fails or is interrupted, torch raises its own error on top of the cause.
        cause = error if isinstance(error, OSError) else error.__context__
        if isinstance(cause, OSError):
            raise OSError(cause.errno, cause.strerror, str(path)) from None
        if cause is not None:
            raise cause from None
        raise


def link_or_copy(source: str | Path, destination: str | Path) -> None:
    """Make `destination` hold `source`, with no moment at which it is missing or partial."""
    temporary = Path(destination).with_name(f".{Path(destination).name}.link.tmp")
    temporary.unlink(missing_ok=True)
    try:
        os.link(source, temporary)
    except OSError:  # this file system has no hard links
        with open(source, "rb") as original, atomic_write(destination, binary=True) as duplicate:
            shutil.copyfileobj(original, duplicate)
    else:
        os.replace(temporary, destination)
        temporary.unlink(missing_ok=True)  # it stays if both names were already one file


def remove_unfinished_files(serialization_dir: str) -> None:
    """Free the space of the weights and archives that a killed run was writing."""
    for pattern in (".*.th.*.tmp", ".model.tar.gz.*.tmp"):
        for path in Path(serialization_dir).glob(pattern):
            path.unlink(missing_ok=True)


def _without_numpy_scalars(value: Any) -> Any:
    if isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, dict):
        converted = copy.copy(value)  # keeps its class, and a state dict's metadata
        for key, item in value.items():
            converted[key] = _without_numpy_scalars(item)
        return converted
    if type(value) in (list, tuple):
        return type(value)(_without_numpy_scalars(item) for item in value)
    return value
