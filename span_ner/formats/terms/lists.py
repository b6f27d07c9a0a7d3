"""Reads `--terms`, `--patterns` and `--keep`: tables as people save them, or a term a line."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from shutil import copyfileobj

from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.copies import temporary_copy
from span_ner.formats.files.delimited import ONE_COLUMN
from span_ner.formats.files.json_files import FENCE
from span_ner.formats.files.tables import MAX_TITLE_ROWS, SAMPLE_ROWS, read_rows
from span_ner.formats.files.text import is_pipe, open_bytes
from span_ner.formats.files.workbooks import is_workbook
from span_ner.formats.shared.key_names import UNNAMED, Role
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.terms.matching import Terms

logger = logging.getLogger(__name__)

Row = tuple[int, list[str]]  # its number, and its cells up to the last that is filled

_TERM = Role(
    "^(terms?|regexp?|regular expression)$",
    "^(entity |term )?(text|names?|pattern|phrases?|keywords?|words?|mention|surface form)$",
    "^(entity|entities|value|string)$",
)
_LABEL = Role("^(entity |ner )?labels?$", "^(entity |ner )?(type|tag|category|class)$")
_FEW_ROWS = 10  # among more, a label repeats


def add_terms_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--terms",
        metavar="FILE",
        action="append",
        help="a table of term and label, or LABEL=FILE with a term a line; matches are entities",
    )
    parser.add_argument(
        "--patterns", metavar="FILE", action="append", help="the same, for regular expressions"
    )


def read_terms(
    names: Sequence[str] | None, options: ReadOptions, patterns: Sequence[str] | None = None
) -> Terms | None:
    """The terms and patterns of these files, if any is named. `options` changes their labels."""
    if not (names or patterns):
        return None
    notes = Notes()
    terms = Terms(read_pairs(names, "--terms"), options, notes, read_pairs(patterns, "--patterns"))
    notes.log()
    if not terms.count:
        files = " and ".join([*(names or ()), *(patterns or ())])
        raise UserError(f"Found no term to look for in {files}. Check --terms.")
    logger.info("Read %s terms, labelled %s.", f"{terms.count:,}", quote(terms.labels, 300))
    return terms


def read_pairs(names: Sequence[str] | None, flag: str) -> Iterator[tuple[str, str]]:
    """Each term or pattern of the flag's files, with its label."""
    notes, count = Notes(), 0
    for name in names or ():
        for pair in _read(*_label_and_file(name), flag, notes):
            count += 1
            yield pair
    notes.log()
    if names and not count:
        raise UserError(f"Found no term to look for in {' and '.join(names)}. Check {flag}.")


def read_kept(names: Sequence[str]) -> list[str]:
    """The terms of files that have one a line."""
    notes = Notes()
    terms = [term for name in names for term, _ in _read("keep", Path(name), "--keep", notes)]
    notes.log()
    return terms


def term_files(names: Sequence[str] | None) -> list[Path]:
    return [_label_and_file(name)[1] for name in names or ()]


def _label_and_file(name: str) -> tuple[str, Path]:
    label, _, file = ("", "", name) if Path(name).exists() else name.partition("=")
    return (label.strip(), Path(file)) if file else ("", Path(name))


def _read(label: str, path: Path, flag: str, notes: Notes) -> Iterator[tuple[str, str]]:
    if not path.exists() or path.is_dir():
        raise UserError(f"{path} is no file. Check {flag}.")
    with ExitStack() as stack:
        if is_pipe(path):
            pipe = stack.enter_context(open_bytes(path))
            path, notes = stack.enter_context(temporary_copy(path, notes))
            with path.open("wb") as copy:
                copyfileobj(pipe, copy)
        # A pattern may open with a bracket.
        is_listed = flag == "--patterns" and path.suffix not in (".json", ".jsonl")
        if not is_listed and Sample(path, ReadOptions()).is_json:
            raise UserError(f"{path} is not a table. Save its terms as CSV, TSV or Excel.")
        yield from (
            _read_column(path, label, flag, notes) if label else _read_table(path, flag, notes)
        )


def _rows(path: Path, delimiter: str | None, notes: Notes) -> Iterator[Row]:
    for number, given in read_rows(path, ReadOptions(delimiter=delimiter), notes):
        cells = [str(cell).strip() for cell in given]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not FENCE.fullmatch(cells[0]):
            yield number, cells


def _read_column(path: Path, label: str, flag: str, notes: Notes) -> Iterator[tuple[str, str]]:
    for index, (number, cells) in enumerate(_rows(path, ONE_COLUMN, notes)):
        if len(cells) > 1 or "\t" in cells[0]:
            advice = "Give a term a line" if flag == "--keep" else f"Leave out {label}="
            raise UserError(f"{path}, row {number}: has several columns. {advice}.")
        if index == 0 and cells[0] in _TERM:
            notes.ignore("headings of a list of terms", f"{quote(cells[0])} in {path}")
        else:
            yield cells[0], label


def _read_table(path: Path, flag: str, notes: Notes) -> Iterator[tuple[str, str]]:
    rows = _rows(path, _pattern_delimiter(path) if flag == "--patterns" else None, notes)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return
    first, term, label, width = _headed_layout(sample) or _bare_layout(sample, path, flag)
    for number, cells in sample[:first]:
        if len(cells) < 2 or not (cells[term:] and cells[term] in _TERM):
            notes.ignore("rows above the terms", f"{quote(cells)} in {path}, row {number}")
    header = sample[first - 1][1] if first else None
    for number, cells in chain(sample[first:], rows):
        if len(cells) > width:
            raise UserError(
                f"{path}, row {number}: has {len(cells)} cells, but the table has {width} columns. "
                "Put a term with a comma in quotation marks."
            )
        if cells == header:
            continue
        cells = cells + [""] * (width - len(cells))
        if cells[term] and not cells[label]:
            raise UserError(f"{path}, row {number}: {quote(cells[term])} has no label. Give one.")
        if cells[term]:
            yield cells[term], cells[label]
        else:
            notes.ignore("rows with no term", f"{path}, row {number}")


def _pattern_delimiter(path: Path) -> str:
    """Never |, which patterns are full of. The first line's last mark precedes a label."""
    lines = [] if is_workbook(path) else Sample(path, ReadOptions()).lines
    first = next(filter(str.strip, lines), "")
    return "\t" if "\t" in first else max(",;", key=first.rfind)


def _headed_layout(sample: list[Row]) -> tuple[int, int, int, int] | None:
    """The first row of terms, their column, that of the labels, and the table's width."""
    for index, (_, cells) in enumerate(sample[:MAX_TITLE_ROWS]):
        term_ranks, label_ranks = list(map(_TERM.rank, cells)), list(map(_LABEL.rank, cells))
        if min(label_ranks) < UNNAMED and min(term_ranks) < UNNAMED:
            term, label = term_ranks.index(min(term_ranks)), label_ranks.index(min(label_ranks))
            return index + 1, term, label, len(cells)
    return None


def _bare_layout(sample: list[Row], path: Path, flag: str) -> tuple[int, int, int, int]:
    """As `_headed_layout`, for two columns with no headings or with unknown ones."""
    first = next((index for index, (_, cells) in enumerate(sample) if len(cells) > 1), None)
    pairs = [cells for _, cells in sample if len(cells) == 2]
    if first is None or sum(len(cells) == 1 for _, cells in sample[first:]) > len(pairs):
        raise UserError(
            f"{path} has one column. Add one of labels, or name the label: {flag} LABEL={path}."
        )
    columns = list(zip(*pairs, strict=True)) if len(sample[first][1]) == 2 else []
    fitting = [n for n, values in enumerate(columns) if _are_labels(values[1:] or values)]
    if not fitting:
        raise UserError(
            f"{path} does not show which column has the labels. Give it a row for each term, "
            "and head its columns term and label."
        )
    label = min(fitting, key=lambda n: (len(set(columns[n])), not columns[n][-1].isupper(), -n))
    top, *below = columns[label]
    differs = top not in below and bool(below) and _case(top) not in map(_case, below)
    is_heading = differs or (top not in below and (top in _LABEL or columns[1 - label][0] in _TERM))
    return first + is_heading, 1 - label, label, 2


def _are_labels(values: Sequence[str]) -> bool:
    """Whether they repeat, or are a few single words, all in capitals or all in lower case."""
    if any(not value or value.isdecimal() for value in values[:1]):
        return False
    if len(set(values)) * 3 <= len(values) * 2:
        return True
    is_one_case = all(map(str.isupper, values)) or all(map(str.islower, values))
    return len(values) <= _FEW_ROWS and is_one_case and not any(" " in value for value in values)


def _case(value: str) -> tuple[bool, bool]:
    return value.isupper(), value.islower()
