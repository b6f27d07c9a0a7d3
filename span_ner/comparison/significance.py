"""Whether two rows' scores differ by more than their runs do."""

import math
import statistics
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

LEVEL = 0.05
WELCH, PAIRED = "Welch's t-test", "paired t-test"

FoldScores = Sequence[tuple[int | None, float]]  # each run's fold, if it has one, and its score


@dataclass(frozen=True)
class Difference:
    """The two-sided result of `test` against the row that is named `against`."""

    p_value: float
    test: str
    against: str

    def __str__(self) -> str:
        return f"{'yes' if self.p_value < LEVEL else 'no'}, p = {self.p_value:.2g}"


def find_difference(sample: FoldScores, other: FoldScores, against: str) -> Difference | None:
    """Welch's t-test over seeds, or a paired t-test over folds, each the mean of its seeds.

    None if there are fewer than two seeds on a side, or two folds that both have.
    """
    ours, theirs = _by_fold(sample), _by_fold(other)
    if None in ours or None in theirs:
        test, sides = WELCH, [ours[None], theirs[None]]
    else:
        folds = [fold for fold in ours if fold in theirs]
        test, sides = PAIRED, [[statistics.fmean(s[f]) for f in folds] for s in (ours, theirs)]
    if min(map(len, sides)) < 2:
        return None
    from scipy import stats

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of equal scores
        found = (
            stats.ttest_rel(*sides) if test == PAIRED else stats.ttest_ind(*sides, equal_var=False)
        )
    return Difference(1.0 if math.isnan(found.pvalue) else float(found.pvalue), test, against)


def _by_fold(sample: FoldScores) -> dict[int | None, list[float]]:
    scores = defaultdict(list)
    for fold, score in sample:
        scores[fold].append(score)
    return scores
