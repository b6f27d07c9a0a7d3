"""A file's documents and problems in one stream, so that both can be counted and saved."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from span_ner.document import Document
from span_ner.formats import BadInput, Notes
from span_ner.formats.format import DataFile
from span_ner.formats.texts import TextReader

_LOSSES = {
    "file": " The file was not tagged.",
    "file ending": " The rest of the file was not tagged.",
    "sentence": " Its sentence was left out.",
}


@dataclass(frozen=True, slots=True)
class Problem:
    """An input that cannot be tagged. The message has its place."""

    message: str


Item = tuple[str, Document] | Problem  # a document comes after its place


def file_items(file: DataFile, format: str | None, notes: Notes) -> Iterator[Item]:
    """The texts of a file, with each piece of bad input where it was met."""
    bad: deque[BadInput] = deque()
    notes.on_bad = bad.append

    def problems() -> Iterator[Problem]:
        while bad:
            error = bad.popleft()
            yield Problem(f"{error}{_LOSSES.get(error.what, '')}")

    for _, place, document in TextReader(format).read_files([file], notes):
        yield from problems()
        yield place, document
    yield from problems()
