"""Where a column file keeps its words and tags: the `layout` that its reader follows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from span_ner.formats.files.text import decoded_lines
from span_ner.formats.files.workbooks import is_workbook, read_sheet
from span_ner.formats.shared.column_lines import Row, Splitter
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

SENTENCE_END = re.compile(r"(?<!\w)(end_?of_?sentence|eos)(?![\w=])", re.IGNORECASE)


@dataclass
class ColumnLayout:
    """Columns of tags are counted from the right, so are negative; the others count from 0."""

    delimiter: str
    split: Splitter
    width: int
    header: Row | None = None
    titles: list[Row] = field(default_factory=list)  # the rows above the data and its headings

    word: int = 0
    word_prefix: str = ""  # before every word, as WikiANN writes en:Oslo
    has_positions: bool = False  # a row is a character, and after it its place in its word

    tags: list[int] = field(default_factory=list)
    # "prefixed" as B-PER, "suffixed" as PER-B, "bare" as PER, "integer", "pairs" as NE=B-PER, and
    # in such pairs "brackets" as (e1-person or "numbered" as PER_1
    style: str = "prefixed"
    outside: str = "O"  # what the file writes for O
    label: int | None = None  # the labels of tags that are only B, I and O
    key: str | None = None  # of the tags, in a cell of key=value pairs
    is_bio: bool = False  # entities start with B-, and not with I- as in IOB1
    spare: list[int] = field(default_factory=list)  # tag columns that may turn out to be none
    unread: list[int] = field(default_factory=list)  # tag columns that are counted, not read
    unreviewed: str | None = None  # why the tags are no gold, if they are not

    has_empty_lines: bool = True  # between its sentences, as a rule
    marks_documents: bool = False
    sentence: int | None = None  # a column of sentence ids
    document: int | None = None  # a column of document ids
    index: int | None = None  # a column that numbers the words
    starts: int | None = None  # a column that flags the first word of a sentence
    ends: int | None = None  # a column that flags the last

    def name(self, column: int) -> str:
        """A column's heading, if it has one."""
        return self.header[column] if self.header else ""

    def number(self, column: int) -> int:
        """A column as users count it."""
        return column % self.width + 1


def lines_of(path: Path, options: ReadOptions, notes: Notes) -> Iterator[str]:
    """A file's lines, or a sheet's rows with tabs between the cells."""
    if not is_workbook(path):
        return (line.rstrip("\r\n") for line in decoded_lines(path, options.encoding))
    return _sheet_lines(read_sheet(path, options.sheet, notes))


def _sheet_lines(rows: Iterable[tuple[int, Sequence[object]]]) -> Iterator[str]:
    previous = width = 0
    for number, cells in rows:
        yield from [""] * (number - previous - 1)
        previous, width = number, max(width, len(cells))
        texts = (" ".join(str(cell).split()).replace('"', '""') for cell in cells)
        yield "\t".join(f'"{text}"' if text else "" for text in texts) + "\t" * (width - len(cells))
