"""The files of a folder: which there are, which a format claims, and the split of each."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.detection.detectors import DETECTORS
from span_ner.formats.detection.formats import ARCHIVE
from span_ner.formats.format import FORMATS, DataFile, Folder
from span_ner.formats.shared.split_names import split_of

_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|notice|copying|citation)(\.\w+)?", re.IGNORECASE)


def walk(root: Path, leave_out: Collection[Path]) -> list[Path]:
    """Regular files that are not hidden. A link to a folder is followed, once."""
    paths, seen = [], {str(path) for path in leave_out}

    def fail(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(root, onerror=fail, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "__MACOSX")
        paths += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    kept = (path for path in paths if not leave_out or path.resolve() not in leave_out)
    return sorted(path for path in kept if path.is_file())


def claim(folder: Folder) -> tuple[list[DataFile], list[Path]]:
    """The files that formats know by the folder's layout, and the paths left to be recognised."""
    files: list[DataFile] = []
    for name, format in sorted(FORMATS.items()):
        may_claim = folder.format in (None, name)
        rule = format.claim_files or (name in DETECTORS and DETECTORS[name].claim_files)
        if not (may_claim and rule and (claimed := rule(folder))):
            continue
        files += claimed.files
        taken = {*claimed.companions, *(file.path for file in claimed.files)}
        folder = replace(folder, paths=[path for path in folder.paths if path not in taken])
        if claimed.corpus:
            for path in folder.paths:
                reason = f"files beside {claimed.corpus} (name one to read it)"
                folder.notes.ignore(reason, str(path))
            return files, []
    settings = tuple(suffix for format in FORMATS.values() for suffix in format.settings_suffixes)
    return files, [path for path in folder.paths if not _plain_name(path).endswith(settings)]


def is_about_the_data(path: Path) -> bool:
    """Whether it is a README, a licence or the like."""
    return _ABOUT_THE_DATA.fullmatch(_plain_name(path)) is not None


def without_packaging(files: list[DataFile], folder: Folder) -> list[DataFile]:
    """Leave out what comes with a corpus: its README, and the archive that it came in."""
    kept = []
    for file in files:
        if is_about_the_data(file.path):
            folder.notes.ignore("files in no known format", str(file.path))
        elif file.format == ARCHIVE:
            folder.notes.ignore("archives beside other data (name one to read it)", str(file.path))
        else:
            kept.append(file)
    return kept


def are_named_as_splits(files: list[DataFile]) -> bool:
    """Among many files that are named as documents, one with "test" in its title is no split."""
    return sum(split_of(Path(file.path.name)) is not None for file in files) * 2 >= len(files)


def set_splits(files: list[DataFile], root: Path) -> None:
    by_name = are_named_as_splits(files)
    for file in files:
        file.split = split_of(file.path.relative_to(root), by_name)


def keep_split(files: list[DataFile], split: str, root: Path) -> list[DataFile]:
    """The files of one split, after those that hold all three."""
    kept = [file for file in files if file.format in ("genia", ARCHIVE) and file.split is None]
    for file in files:
        if file.split == split:
            kept.append(replace(file, options=replace(file.options, split=None)))
    if not kept:
        raise UserError(f"{root} has no file or folder named as the {split} split.")
    return kept


def _plain_name(path: Path) -> str:
    return path.name.lower().removesuffix(".gz")
