"""The decorrelation penalty: no linear reader should recover how words leant before debiasing."""

import numpy as np
from torch import Tensor

from softdebias.geometry.subspace import Matrix, class_directions, unit
from softdebias.training.penalty import removed_share
from softdebias.training.products import product, subtract_product
from softdebias.wordsets.matching import MatchedWords

# Rare words outnumber the others and lean differently. Left together, the two would only cancel.
FREQUENT_SHARE = 0.25


def leaning_scores(inputs: Matrix, outputs: Matrix, words: MatchedWords) -> Matrix:
    """Orthonormal columns over all rows: the neutral words' centred bias in the twin.

    Word vectors and context vectors each give a noisy reading of it. Their sum is closer to what
    another seed would find.
    """
    readings = [
        unit(table) @ class_directions(table[words.definitional])[:-1].T
        for table in (inputs, outputs - outputs.mean(axis=0))
    ]
    leanings = np.sum([reading / (reading.std() or 1) for reading in readings], axis=0)
    frequent = np.arange(len(inputs)) < FREQUENT_SHARE * len(inputs)
    columns = [np.zeros((len(inputs), 1))]
    for band in (words.debiased & frequent, words.debiased & ~frequent):
        if band.any():
            columns.append((leanings - leanings[band].mean(axis=0)) * band[:, None])
    basis, sizes, _ = np.linalg.svd(np.hstack(columns), full_matrices=False)
    scores: Matrix = basis[:, sizes > 1e-6 * sizes[0]] * words.debiased[:, None]
    return scores


def decorrelation_penalty(vectors: Tensor, scores: Tensor, neutral_count: int) -> Tensor:
    """The unweighted penalty. It is differentiable, and it specifies `DecorrelationPenalty`."""
    return (scores.T @ vectors).square().sum() / neutral_count


class DecorrelationPenalty:
    def __init__(self, weight: float, scores: Tensor, neutral_count: int) -> None:
        self._weight = weight
        self._scores = scores
        self._neutral_count = neutral_count

    def apply(self, vectors: Tensor, exposure: float) -> None:
        share = removed_share(self._weight * exposure, self._neutral_count)
        subtract_product(vectors, self._scores, product(self._scores.T, vectors) * share)
