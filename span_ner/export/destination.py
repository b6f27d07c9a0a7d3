"""The folder that an export goes to: it appears whole or not at all, and nothing else is lost."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from span_ner.common.outputs import atomic_folder
from span_ner.common.scratch import clear_abandoned
from span_ner.errors import UserError
from span_ner.runtime.folder import is_exported

_EXPORTED_NAME = re.compile(
    r"(encoder|head)\.(onnx|weights)|(export|tokenizer)\.json|README\.md"
    r"|words_\d+(/words\.json|/vectors\.f16)?"
)


def check_destination(folder: Path, force: bool) -> None:
    clear_abandoned(folder.resolve())  # it may bring back an export that a kill left set aside
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new folder to export to.")
    if folder.resolve() == Path.cwd():
        raise UserError(f"{folder} is the working folder. Name a new folder to export to.")
    if not any(folder.iterdir()):
        return
    if not is_exported(folder):
        raise UserError(f"{folder} is not empty, and is not an export. Name a new folder.")
    if not force:
        raise UserError(f"{folder} holds an export. Name a new folder, or replace it with --force.")
    for path in folder.rglob("*"):
        if not _EXPORTED_NAME.fullmatch(path.relative_to(folder).as_posix()):
            raise UserError(f"{path} is no part of the export, and would be lost. Move it first.")


@contextmanager
def drafting(folder: Path, force: bool) -> Iterator[Path]:
    """An empty folder, which takes the place of `folder` if the block ends well."""
    with atomic_folder(folder, replace=True) as draft:
        yield draft
        check_destination(folder, force)  # again: a large model takes minutes
