"""The files to tag, and the format of each. One broken file does not stop the others."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from span_ner.corpora.sources import locate_input
from span_ner.errors import UserError
from span_ner.formats import BadInput, Notes, ReadOptions
from span_ner.formats.detection.spreadsheet import find_texts
from span_ner.formats.files.text import is_pipe, open_bytes
from span_ner.formats.format import DataFile
from span_ner.formats.reading import BROKEN
from span_ner.formats.texts import TextReader


@dataclass(frozen=True)
class InputSettings:
    format: str | None
    options: ReadOptions


def find_sources(
    paths: Sequence[str | Path],
    settings: InputSettings,
    notes: Notes,
    leave_out: Sequence[Path] = (),
    copies: Path | None = None,
) -> list[DataFile]:
    """In the order given, and by name within a folder.

    leave_out: the job's own output.
    copies: a folder in which to keep what a named pipe gives, since a job reads its input again.
    """
    own = {path.resolve() for path in leave_out}
    notes.on_bad = notes.on_bad or (lambda _: None)  # it is reported when the file is read
    sources: list[DataFile] = []
    for name in paths:
        given = locate_input(name, settings.format, replace(settings.options, texts_only=True))
        path, pipe = given.path, None
        if is_pipe(path):
            path, pipe = _copy_pipe(path, copies), path
        try:
            with notes.about_copy(path, given.path) as inner:
                files = TextReader(given.format).find_files(path, given.options, inner, own)
                if path.is_file() and files[0].format == "spreadsheet":
                    find_texts(path, given.options)  # asks for their column before any work
        except BadInput:
            files = [DataFile(path, BROKEN, given.options)]
        sources += [replace(file, copy_of=pipe) for file in files]
    return sources


def _copy_pipe(path: Path, copies: Path | None) -> Path:
    if str(path) == "-" or copies is None:
        raise UserError(
            f"{path} is a stream, which cannot be resumed. Use allennlp predict, "
            "or name it, as in /dev/stdin or <(zcat texts.gz)."
        )
    copy = Path(tempfile.mkdtemp(dir=copies), path.name)
    with open_bytes(path) as pipe, copy.open("wb") as target:
        shutil.copyfileobj(pipe, target)
    return copy
