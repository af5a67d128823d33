"""Metrics that read the bias direction itself."""

from itertools import pairwise

import numpy as np

from softdebias.evaluation.space import ZERO, Space
from softdebias.geometry.subspace import (
    Matrix,
    class_directions,
    fit_subspace,
    group_deviations,
    overlap,
    project_out,
)
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows
from softdebias.wordsets.matching import MatchedWords

FREQUENCY_BANDS = (0, 1_000, 10_000, 100_000, 1_000_000, 10**9)
RESAMPLES = 200
MIN_WORDS = 3
REMOVED = "against the baseline's direction, which was removed from every word"


def shortage(words: MatchedWords, title: str) -> Score | None:
    """An undefined score if too little of one of the word set's lists is in the vocabulary."""
    coverage = words.coverage.get(title)
    if coverage is None:
        return undefined(f"the word set has no `{title}` list")
    if coverage.found < min(MIN_WORDS, coverage.listed):
        return undefined(f"only {coverage.found} of {coverage.listed} `{title}` entries were found")
    return None


def was_removed(space: Space, baseline: Space) -> bool:
    """Whether even the pairs lost a direction of the baseline. What they have left is not it."""
    if space.units.shape[1] != baseline.units.shape[1]:
        return False
    # Loose enough for vectors that were saved as text with few digits.
    left = np.abs(space.units[space.words.definitional] @ baseline.basis.T).max(axis=(0, 1))
    return bool((left < 1e-3).any())


def direct_bias(units: Matrix, rows: Rows, basis: Matrix, note: str | None = None) -> Score:
    value = float(np.linalg.norm(units[rows] @ basis.T, axis=1).mean(dtype=np.float64))
    return Score(value, note, by_construction=value < ZERO)


def bias_by_frequency(space: Space, basis: Matrix) -> Scores:
    """Direct bias of all words that should be neutral, by their rank in the vocabulary."""
    components = space.units @ basis.T
    scores = {}
    for start, stop in pairwise(FREQUENCY_BANDS):
        rows = start + np.flatnonzero(space.words.debiased[start:stop])
        if len(rows):
            key = f"direct_bias_by_rank/{start + 1}-{stop}"
            scores[key] = direct_bias(components, rows, np.eye(len(basis)))
    return scores


def control_pairs_right(space: Space, basis: Matrix) -> Score:
    """The share of control groups in which every member leans most to its own class."""
    words = space.words
    if missing := shortage(words, "control"):
        return missing
    deviations = group_deviations(space.units[words.control])
    if np.abs(deviations @ basis.T).max() < ZERO:
        return Score(0.0, REMOVED, by_construction=True)
    leanings = deviations @ class_directions(space.units[words.definitional], basis).T
    return Score(float((leanings.argmax(axis=2) == np.arange(words.rank + 1)).all(axis=1).mean()))


def direction_firmness(space: Space) -> Score:
    """The cosine with the direction that 95% of bootstrap resamples of the pairs reach."""
    groups = space.units[space.words.definitional]
    if len(groups) < 2:
        return undefined("one pair cannot be resampled")
    resamples = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    bases = (fit_subspace(groups[resample]).top(space.words.rank) for resample in resamples)
    cosine = float(np.quantile([overlap(basis, space.basis) for basis in bases], 0.05))
    # Equalized pairs differ along the direction alone.
    equalized = np.abs(project_out(group_deviations(groups), space.basis)).max() < ZERO
    return Score(cosine, by_construction=bool(equalized))
