"""The rows of a CSV or TSV file, and the character between its cells."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.files.text import check_decoded
from span_ner.formats.shared.notes import BadInput, Notes

DELIMITERS = "\t,;|"
ONE_COLUMN = "\x1f"  # as a delimiter: one that no text has
MAX_CELL_CHARACTERS = 50_000_000

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


def parse_rows(
    lines: Iterable[str], delimiter: str, path: str | Path, notes: Notes, spaced: bool = False
) -> Iterator[Row]:
    """`lines` have their ends. `spaced` says that a space follows each delimiter.

    After a row that cannot be parsed, parsing starts again at that row's second line.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    source, number, width = iter(lines), 1, 0
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    while True:
        cause = None
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced
            ):
                if len(taken) > 1 and _are_rows_with_tabs(taken, delimiter, len(cells), width):
                    break
                width = max(width, len(cells))
                if _is_decoded("".join(taken), path, number, notes):
                    yield number, cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error as error:
            cause = _cause(error, delimiter)
        if cause:
            notes.reject(f"{path}, line {number}", cause, "row")
        elif _is_decoded(taken[0], path, number, notes):
            yield number, taken[0].rstrip("\r\n").split(delimiter)
        again.extendleft(reversed(taken[1:]))
        number += 1
        taken.clear()


def _are_rows_with_tabs(lines: list[str], delimiter: str, cells: int, width: int) -> bool:
    """As against one row: a text opens a quotation, and that of a later row happens to close it.

    cells: how many they have as one row. width: how many the rows above have.
    """
    widths = {line.count("\t") + 1 for line in lines}
    is_one_row = cells == width and widths != {width}
    return delimiter == "\t" and len(widths) == 1 and widths != {1} and not is_one_row


def _cause(error: csv.Error, delimiter: str) -> str | None:
    """None where quotation marks may be plain text, as most programs write them between tabs."""
    if delimiter in ("\t", ONE_COLUMN):
        return None
    if "field limit" in str(error):
        return f"a cell has over {MAX_CELL_CHARACTERS:,} characters, or an unclosed quotation mark."
    return (
        "a cell opens with a quotation mark and does not end with one. "
        'Put the whole cell in quotation marks, and write those inside it as "".'
    )


def _is_decoded(text: str, path: str | Path, number: int, notes: Notes) -> bool:
    try:
        check_decoded(text, path, number)
    except UserError as error:
        notes.report(BadInput(str(error), "row"))
        return False
    return True


def rank_delimiters(lines: list[str], preferred: str) -> list[str]:
    """Those that cut most rows into the same number of cells, the likeliest first."""
    scores = {}
    for delimiter in DELIMITERS:
        widths: Counter[int] = Counter()
        spaced = 0  # in prose, a space follows a comma
        with suppress(csv.Error):
            for cells in csv.reader(lines, delimiter=delimiter):
                if any(map(str.strip, cells)):
                    widths[len(cells)] += 1
                    spaced += any(cell.startswith(" ") for cell in cells[1:])
        rows = widths.total()
        count, width = max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))
        if count and count * 3 >= rows:
            scores[delimiter] = ((count - spaced / 2) / rows, delimiter == preferred, width)
    return sorted(scores, key=scores.__getitem__, reverse=True)
