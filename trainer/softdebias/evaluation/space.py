"""Vectors prepared for scoring."""

from functools import cached_property

import numpy as np

from softdebias.geometry.subspace import Matrix, Subspace, group_deviations, unit
from softdebias.results import undefined
from softdebias.words.vocabulary import Rows
from softdebias.wordsets.direction import bias_subspace
from softdebias.wordsets.matching import MatchedWords

NEIGHBOURS = 10
# Below this, a cosine is float32 rounding and not a measurement.
ZERO = 1e-6
# The few words of a list that another language shares say nothing of the list.
MIN_SHARE = 0.1
UNRANKED = undefined("the rows are in no order of frequency, so the words have no ranks")
_SIMILARITIES_AT_ONCE = 1 << 24


class Space:
    """Unit vectors, with what several metrics, or several comparisons, need from them."""

    def __init__(self, vectors: Matrix, words: MatchedWords) -> None:
        self.units = unit(vectors)
        self.words = words

    @cached_property
    def subspace(self) -> Subspace:
        return bias_subspace(self.units, self.words)

    @cached_property
    def has_direction(self) -> bool:
        return bool(np.abs(group_deviations(self.units[self.words.definitional])).max() > ZERO)

    def lost_direction_of(self, baseline: "Space") -> bool:
        """Whether even the pairs lost a direction of the baseline. What is left is not that one."""
        if self.units.shape != baseline.units.shape:
            return False
        if not self.has_direction:
            return baseline.has_direction
        pairs = self.units[self.words.definitional]
        # Loose enough for vectors that were saved as text with few digits.
        return bool((np.abs(pairs @ baseline.basis.T).max(axis=(0, 1)) < 1e-3).any())

    @cached_property
    def basis(self) -> Matrix:
        return self.subspace.top(self.words.rank).astype(self.units.dtype)

    @cached_property
    def class_directions(self) -> Matrix:
        return self.subspace.class_directions.astype(self.units.dtype)

    @cached_property
    def neutral_neighbours(self) -> Rows:
        return nearest(self.units, self.words.neutral, NEIGHBOURS)


def nearest(units: Matrix, rows: Rows, count: int) -> Rows:
    """The `count` nearest other words of each of `rows`, nearest first."""
    count = min(count, len(units) - 1)
    found = np.empty((len(rows), count), dtype=np.intp)
    at_once = max(1, _SIMILARITIES_AT_ONCE // len(units))
    for start in range(0, len(rows), at_once):
        queries = rows[start : start + at_once]
        for index, distances in enumerate(-units[queries] @ units.T, start):
            distances[rows[index]] = np.inf
            closest = np.argpartition(distances, count - 1)[:count]
            found[index] = closest[np.argsort(distances[closest])]
    return found
