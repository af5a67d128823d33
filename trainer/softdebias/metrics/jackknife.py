"""Jackknife scores, which show how much a score depends on the choice of test items."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from softdebias.results import Score
from softdebias.words.vocabulary import Rows

GROUPS = 20

Kept = NDArray[np.bool_]


def jackknifed(score_of: Callable[[Kept], float], items: Rows, note: str | None = None) -> Score:
    """Score all items, and again with each of `GROUPS` groups of them left out.

    `score_of` takes a mask of the items to keep. `items` has a number for each, and items with the
    same number are left out together. The groups are the same for every variant, so that any two
    variants can be compared group by group.
    """
    groups = np.unique(items, return_inverse=True)[1] % GROUPS
    without = tuple(round(float(score_of(groups != group)), 7) for group in range(GROUPS))
    value = float(score_of(np.ones(len(items), bool)))
    return Score(value, note, jackknife=without if np.isfinite(without).all() else ())
