"""Rows -> their results: plans the runs, completes them, and tests the differences."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from span_ner.comparison.execution import Failure, complete
from span_ner.comparison.rows import Row
from span_ner.comparison.runs import Run, RunPlanner
from span_ner.comparison.significance import FoldScores, find_difference
from span_ner.comparison.table import RowScores

logger = logging.getLogger(__name__)


def compare(
    rows: Sequence[Row],
    home: Path,
    seeds: int = 1,
    folds: int | None = None,
    include_package: Sequence[str] = (),
) -> tuple[list[RowScores], list[str]]:
    """A result for each row, and a message for each run that failed. The runs stay in `home`."""
    planner = RunPlanner(folds, home, include_package)
    runs = [planner.runs(row, seeds) for row in rows]
    # Every row's first run comes first, so a stopped comparison has a whole table to show.
    in_order = [run for same_seed in zip(*runs, strict=True) for run in same_seed]
    outcomes = complete(in_order, home, include_package)

    results, failures = [], []
    firsts: dict[str, tuple[FoldScores, str]] = {}  # scored data -> the first row that has it
    for row, own in zip(rows, runs, strict=True):
        finished: list[tuple[Run, dict[str, Any]]] = []
        for run in own:
            outcome = outcomes[run.fingerprint]
            if isinstance(outcome, Failure):
                failures.append(outcome.describe(run))
            else:
                finished.append((run, outcome))
        name = row.name + (" (no change)" if row.changes_nothing else "")
        result = RowScores(
            name, [scores for _, scores in finished], len(own) - len(finished), folds
        )
        results.append(result)
        for split in ("dev", "test"):
            sample = [
                (run.fold, scores[split]["f1"]) for run, scores in finished if split in scores
            ]
            data = json.dumps([split, [run.splits.get(split, {}).get("digests") for run in own]])
            if data not in firsts:
                firsts[data] = sample, row.name
            elif difference := find_difference(sample, *firsts[data]):
                result.differences[split] = difference
    if folds:
        logger.info(
            f"The test columns are scores on the {folds} held-out folds of the training data."
        )
    return results, failures
