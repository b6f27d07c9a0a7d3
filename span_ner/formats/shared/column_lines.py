"""The lines of a column file: the ways to split one into cells, and those that start a document."""

import csv
import re
from collections.abc import Callable
from contextlib import suppress

Row = list[str]
Splitter = Callable[[str], Row]

_DOCUMENT_ID = re.compile(r"# *(\S*[:_.])?doc(ument)?[ _]?id *=", re.IGNORECASE)


def split_at_blanks(line: str) -> Row:
    """Split at spaces and tabs only: a no-break space or a control character can be a word."""
    fields = line.replace("\t", " ").split(" ")
    return [field for field in fields if field] if "" in fields else fields


def split_at_tabs(line: str) -> Row:
    fields = line.rstrip(" \t").split("\t")
    return [field.strip(" ") for field in fields] if " " in line else fields


def split_as_csv(delimiter: str) -> Splitter:
    def split(line: str) -> Row:
        line = line.rstrip(" \t" + delimiter)
        fields = line.split(delimiter)
        if '"' in line:
            with suppress(csv.Error):  # a quotation mark that is a word
                rows = csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True)
                fields = next(rows)
        return [field.strip(" ") for field in fields]

    return split


def keeping_empty_cells(split: Splitter, delimiter: str) -> Splitter:
    def split_and_keep(line: str) -> Row:
        end = line[len(line.rstrip(" \t" + delimiter)) :]
        return split(line) + [""] * end.count(delimiter)

    return split_and_keep


def is_document_mark(line: str) -> bool:
    if line.startswith("#"):
        return line.startswith("# newdoc") or _DOCUMENT_ID.match(line) is not None
    return "-" in line and line.lstrip(' \t"')[:10].upper() == "-DOCSTART-"
