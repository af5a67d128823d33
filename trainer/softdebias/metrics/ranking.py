"""Ranking texts by their cosine with a query."""

from collections.abc import Iterator

import numpy as np

from softdebias.geometry import Matrix
from softdebias.metrics.space import ZERO

_COSINES_AT_ONCE = 1 << 22


def cosines_with(queries: Matrix, texts: Matrix) -> Iterator[Matrix]:
    """Yield each query's products with all texts. Only a few queries' are in memory at once."""
    at_once = max(1, _COSINES_AT_ONCE // len(texts))
    for start in range(0, len(queries), at_once):
        yield from queries[start : start + at_once] @ texts.T


def precisions_at(ordered: Matrix, answers: Matrix) -> Matrix:
    """Return the precision of the ranking down to each right answer.

    `ordered` has all cosines, rising, and `answers` those of the right answers, falling. Texts that
    tie stand at the last of their places, as in scikit-learn.
    """
    places = len(ordered) - np.searchsorted(ordered, answers)
    found = len(answers) - np.searchsorted(answers[::-1], answers)
    return np.asarray(found / places)


def places_lower(ordered: Matrix, cosines: Matrix, changes: Matrix) -> Matrix:
    """Return how many other texts each text would fall behind, if its cosine changed so."""
    changed = cosines + changes
    low = np.minimum(cosines, changed)
    high = np.maximum(cosines, changed)
    between = np.searchsorted(ordered, high) - np.searchsorted(ordered, low, side="right")
    return np.where(np.abs(changes) > ZERO, -np.sign(changes) * between.clip(min=0), 0)
