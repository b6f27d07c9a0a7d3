"""The scores of each row's runs -> one table of means and sample standard deviations."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from span_ner.common import tables
from span_ner.comparison.significance import Difference

# (split, key in its scores) -> title
_SCORES = {
    (split, key): f"{split.title()} {title}"
    for split in ("dev", "test")
    for key, title in (("precision", "P"), ("recall", "R"), ("f1", "F1"))
}
_SPEEDS = {"training_words_per_second": "Train words/s", "tagging_words_per_second": "Tag words/s"}


@dataclass
class RowScores:
    """A row's scores, from each run that finished, and how its F1 on a split differs."""

    name: str
    scores: list[dict[str, Any]]
    failed: int = 0
    folds: int | None = None
    differences: dict[str, Difference] = field(default_factory=dict)

    def percent(self, split: str, key: str) -> tuple[float | None, float | None]:
        """The mean, and the deviation if there are two values or more."""
        values = [100 * scores[split][key] for scores in self.scores if split in scores]
        return _mean(values), statistics.stdev(values) if len(values) > 1 else None

    def speed(self, key: str) -> float | None:
        return _mean([scores[key] for scores in self.scores if scores.get(key) is not None])


def markdown_table(results: Sequence[RowScores]) -> str:
    return tables.markdown_table(_cells(results)) + "\n"


def latex_table(results: Sequence[RowScores]) -> str:
    return tables.latex_table(_cells(results)) + "\n"


def csv_table(results: Sequence[RowScores]) -> str:
    """A table with one value a cell, so each deviation has a column of its own."""
    scores = [f"{split}_{key}{suffix}" for split, key in _SCORES for suffix in ("", "_std")]
    tested = _tested_splits(results)
    tests = [f"{split}_f1_{key}" for split in tested for key in ("p", "test", "against")]
    rows: list[list[Any]] = [["config", _unit(results), "failed", *scores, *_SPEEDS, *tests]]
    for result in results:
        percents = [_number(n, ".2f", "") for column in _SCORES for n in result.percent(*column)]
        speeds = [_number(result.speed(key), ".0f", "") for key in _SPEEDS]
        rows.append([result.name, len(result.scores), result.failed, *percents, *speeds])
        for found in map(result.differences.get, tested):
            rows[-1] += [f"{found.p_value:.3g}", found.test, found.against] if found else [None] * 3
    return tables.csv_table(rows) + "\n"


FORMATS = {"markdown": markdown_table, "latex": latex_table, "csv": csv_table}


def _cells(results: Sequence[RowScores]) -> list[list[str]]:
    tested = _tested_splits(results)
    tests = [f"{split.title()} F1 differs ({test})" for split, test in tested.items()]
    table = [["Config", _unit(results).title(), *_SCORES.values(), *_SPEEDS.values(), *tests]]
    for result in results:
        failed = f" ({result.failed} failed)" if result.failed else ""
        cells = [result.name, f"{len(result.scores)}{failed}"]
        for column in _SCORES:
            mean, deviation = result.percent(*column)
            cells.append(
                _number(mean, ".2f") + ("" if deviation is None else f" ± {deviation:.2f}")
            )
        cells += [_number(result.speed(key), ",.0f") for key in _SPEEDS]
        cells += [str(result.differences.get(split, "-")) for split in tested]
        table.append(cells)
    return table


def _unit(results: Sequence[RowScores]) -> str:
    return "runs" if any(result.folds for result in results) else "seeds"


def _tested_splits(results: Sequence[RowScores]) -> dict[str, str]:
    """Split -> the name of its test, for the splits on which a row was tested."""
    tests = {split: d.test for result in results for split, d in result.differences.items()}
    return dict(sorted(tests.items()))


def _mean(values: list[float]) -> float | None:
    return statistics.fmean(values) if values else None


def _number(value: float | None, style: str, missing: str = "-") -> str:
    return missing if value is None else format(value, style)
