"""The scores of each row's runs -> one table of means and sample standard deviations."""

import csv
import io
import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# (split, key in its scores) -> title
_SCORES = {
    (split, key): f"{split.title()} {title}"
    for split in ("dev", "test")
    for key, title in (("precision", "P"), ("recall", "R"), ("f1", "F1"))
}
_SPEEDS = {"training_words_per_second": "Train words/s", "tagging_words_per_second": "Tag words/s"}
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\, these two would be read as its options
    "*": "{*}",
    "±": r"$\pm$",
}


@dataclass
class Result:
    name: str
    scores: list[dict[str, Any]]  # of each run that finished
    failed: int = 0

    def percent(self, split: str, key: str) -> tuple[float | None, float | None]:
        """The mean, and the deviation if there are two values or more."""
        values = [100 * scores[split][key] for scores in self.scores if split in scores]
        return _mean(values), statistics.stdev(values) if len(values) > 1 else None

    def speed(self, key: str) -> float | None:
        return _mean([scores[key] for scores in self.scores if scores.get(key) is not None])


def markdown_table(results: Sequence[Result]) -> str:
    header, *rows = _aligned(results, _escape_markdown)
    rule = ["-" * len(header[0]), *("-" * (len(title) - 1) + ":" for title in header[1:])]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *rows])


def latex_table(results: Sequence[Result]) -> str:
    """A plain `tabular`, which needs no package."""
    table = _aligned(results, lambda text: text.translate(str.maketrans(_LATEX)))
    header, *rows = (" & ".join(cells) + r" \\" for cells in table)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    return "\n".join([opening, r"\hline", header, r"\hline", *rows, r"\hline", "\\end{tabular}\n"])


def csv_table(results: Sequence[Result]) -> str:
    """A number a cell, so each deviation has a column of its own."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    scores = [f"{split}_{key}{suffix}" for split, key in _SCORES for suffix in ("", "_std")]
    writer.writerow(["config", "seeds", "failed", *scores, *_SPEEDS])
    for result in results:
        name = _one_line(result.name)
        name = "'" + name if name.lstrip().startswith(tuple("=+-@")) else name  # not a formula
        percents = [_number(n, ".2f", "") for column in _SCORES for n in result.percent(*column)]
        speeds = [_number(result.speed(key), ".0f", "") for key in _SPEEDS]
        writer.writerow([name, len(result.scores), result.failed, *percents, *speeds])
    return text.getvalue()


FORMATS = {"markdown": markdown_table, "latex": latex_table, "csv": csv_table}


def _aligned(results: Sequence[Result], escape: Callable[[str], str]) -> list[list[str]]:
    table = [["Config", "Seeds", *_SCORES.values(), *_SPEEDS.values()]]
    for result in results:
        failed = f" ({result.failed} failed)" if result.failed else ""
        cells = [_one_line(result.name), f"{len(result.scores)}{failed}"]
        for column in _SCORES:
            mean, deviation = result.percent(*column)
            cells.append(
                _number(mean, ".2f") + ("" if deviation is None else f" ± {deviation:.2f}")
            )
        cells += [_number(result.speed(key), ",.0f") for key in _SPEEDS]
        table.append([escape(cell) for cell in cells])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [[cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])] for cells in table]


def _escape_markdown(text: str) -> str:
    """An underscore inside a word is no markup, and stays readable."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _mean(values: list[float]) -> float | None:
    return statistics.fmean(values) if values else None


def _number(value: float | None, style: str, missing: str = "-") -> str:
    return missing if value is None else format(value, style)
