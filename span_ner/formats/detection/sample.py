"""The start of a file, which is what a format's recogniser sees."""

import re
from functools import cached_property
from pathlib import Path

from span_ner.formats.files.parquet import is_parquet
from span_ner.formats.files.tables import MAX_TITLE_ROWS, Table, find_table, has_header
from span_ner.formats.files.text import NotText, decoded_text, open_bytes
from span_ner.formats.files.workbooks import is_workbook
from span_ner.formats.shared.options import ReadOptions

_CHARACTERS = 1 << 16
_JSON_SUFFIXES = (".json", ".jsonl", ".jsonlines", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\]\s*$')
_BINARY_STARTS = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\xd0\xcf\x11\xe0")


class Sample:
    """A file's `name` and `suffix` (in lower case, with no .gz), and its `head` of 4,096 bytes."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self.options = options
        self.name = path.name.lower().removesuffix(".gz")
        self.suffix = Path(self.name).suffix
        with open_bytes(path) as stream:
            self.head: bytes = stream.read(4096)

    @cached_property
    def text(self) -> str:
        """The first 65,536 characters. Parquet and Excel have none; a picture raises NotText."""
        if is_parquet(self.path) or is_workbook(self.path):
            return ""
        if self.suffix in (".xls", ".xlsb", ".ods") and self.head.startswith(_BINARY_STARTS):
            raise NotText(f"{self.path} is a kind of workbook that is not read. Save it as .xlsx.")
        if self.head.startswith(_BINARY_STARTS):
            raise NotText(f"{self.path} is not a text file. Save or export it as text in UTF-8.")
        return decoded_text(self.path, self.options.encoding, _CHARACTERS)

    @cached_property
    def lines(self) -> list[str]:
        """The whole lines of `text`."""
        lines = re.split(r"\r\n?|\n", self.text)
        is_cut_short = len(self.text) >= _CHARACTERS - 1 and len(lines) > 1
        return lines[:-1] if is_cut_short else lines

    @cached_property
    def is_json(self) -> bool:
        """Whether the file holds records, as JSON or as Parquet."""
        by_content = bool(_JSON_START.match(self.text)) or is_parquet(self.path)
        return by_content or self.suffix in _JSON_SUFFIXES

    @cached_property
    def table(self) -> Table | None:
        """The header and first rows, if the file is named as a table or has a table's header."""
        is_named = self.suffix in _TABLE_SUFFIXES or is_workbook(self.path)
        if is_named or self.options.delimiter:
            return None if self.is_json else find_table(self.path, self.options)
        if self.is_json or not (self.options.text_field or has_header(self.lines[:MAX_TITLE_ROWS])):
            return None
        table = find_table(self.path, self.options)
        return table if table.is_plainly_a_table else None
