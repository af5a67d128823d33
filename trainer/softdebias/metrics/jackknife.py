"""Jackknife scores, which show how much a score depends on the choice of test items."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from softdebias.geometry import Matrix
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows

GROUPS = 20

Kept = NDArray[np.bool_]


def jackknifed(value_of: Callable[[Kept], float], items: Rows, note: str | None = None) -> Score:
    """Score all items, and again with each of `GROUPS` groups of them left out.

    `value_of` takes a mask of the items to keep.
    """
    groups = groups_of(items)
    return score_of([value_of(groups != group) for group in range(-1, GROUPS)], note)


def groups_of(items: Rows) -> Rows:
    """Return each item's group. Items with the same number are left out together.

    The groups are the same for every variant, so that any two can be compared group by group.
    """
    return np.asarray(np.unique(items, return_inverse=True)[1] % GROUPS)


def means_without(values: Matrix, groups: Rows) -> Matrix:
    """Return the mean of the values, and then that without each group. An empty mean is NaN."""
    sums = np.append(0, np.bincount(groups, values, GROUPS))
    counts = len(values) - np.append(0, np.bincount(groups, minlength=GROUPS))
    return np.asarray((sums.sum() - sums) / np.where(counts, counts, np.nan))


def score_of(values: Sequence[float] | Matrix, note: str | None = None) -> Score:
    """Make a score of a value that is followed by its jackknife values."""
    without = tuple(round(float(value), 7) for value in values[1:])
    return Score(float(values[0]), note, jackknife=without if np.isfinite(without).all() else ())


def change_scores(key: str, after: Score, before: Score | None, is_baseline: bool) -> Scores:
    """Return a score's change from the baseline, and half of its paired 95% interval."""
    keys = f"{key}_change", f"{key}_change_margin"
    if not (before and before.jackknife and after.jackknife):
        return dict.fromkeys(keys, undefined("it needs a baseline, and the score for both"))
    error = np.sqrt((GROUPS - 1) * np.subtract(after.jackknife, before.jackknife).var())
    values = (after.value or 0) - (before.value or 0), stdtrit(GROUPS - 1, 0.975) * error
    changes = (Score(float(value), by_construction=is_baseline) for value in values)
    return dict(zip(keys, changes, strict=True))
