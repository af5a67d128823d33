"""Scores that say how much they owe to the choice of their items."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from softdebias.results import Score
from softdebias.words.vocabulary import Rows

GROUPS = 20

Kept = NDArray[np.bool_]


def jackknifed(score_of: Callable[[Kept], float], items: Rows, note: str | None = None) -> Score:
    """`items` numbers them, with one number for those that stand or fall together.

    The groups are the same for every variant, so that any two can be compared in pairs.
    """
    groups = np.unique(items, return_inverse=True)[1] % GROUPS
    without = tuple(round(float(score_of(groups != group)), 7) for group in range(GROUPS))
    value = float(score_of(np.ones(len(items), bool)))
    return Score(value, note, jackknife=without if np.isfinite(without).all() else ())
