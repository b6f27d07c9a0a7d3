"""Rows -> a table for the terminal, or in Markdown, LaTeX or CSV. The first row is the header.

The first `left` columns are set left and the others right.
"""

import csv
import io
from collections.abc import Callable, Sequence

from tabulate import tabulate

from span_ner.common.escaping import (
    escape_formula,
    escape_latex,
    escape_markdown,
    one_line,
    printable,
)

Rows = Sequence[Sequence[object]]


def plain_table(rows: Rows, left: int = 1) -> str:
    """Columns two spaces apart. An empty row is a blank line."""
    width = max(map(len, rows), default=0)
    cells = [row + [""] * (width - len(row)) for row in _cells(rows, printable)]
    return _tabulate([], cells, "plain", left) if width else ""


def markdown_table(rows: Rows, left: int = 1, padded: bool = True) -> str:
    """Not `padded`, it has no alignment, which suits long cells."""
    header, *cells = _cells(rows, escape_markdown)
    if not padded:
        return tabulate(cells, header, "pipe", stralign=None, disable_numparse=True)
    return _tabulate(header, cells, "pipe", left)


def latex_table(rows: Rows, left: int = 1) -> str:
    """A plain `tabular`, which needs no package."""
    header, *cells = _cells(rows, escape_latex)
    return _tabulate(header, cells, "latex_raw", left)


def csv_table(rows: Rows) -> str:
    """Strings are kept from running as formulas, so give numbers as numbers. None is empty."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [escape_formula(one_line(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().removesuffix("\n")


def _cells(rows: Rows, escape: Callable[[str], str]) -> list[list[str]]:
    return [[escape(f"{c:,}" if type(c) is int else str(c)) for c in row] for row in rows]


def _tabulate(header: list[str], cells: list[list[str]], style: str, left: int) -> str:
    sides = ["left" if i < left else "right" for i in range(len(cells[0]))] if cells else None
    return tabulate(
        cells, header, style, colalign=sides, disable_numparse=True, preserve_whitespace=True
    )
