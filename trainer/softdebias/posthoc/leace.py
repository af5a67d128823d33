"""Least-squares concept erasure (Belrose et al. 2023)."""

import numpy as np

from softdebias.geometry.subspace import Matrix, fit_subspace, unit
from softdebias.wordsets.matching import MatchedWords


def leace(vectors: Matrix, words: MatchedWords, k: int) -> Matrix:
    """Erase, from the neutral words, their own projections on the top `k` directions."""
    debiased = unit(vectors)
    neutral = debiased[words.debiased]
    basis = fit_subspace(vectors[words.definitional]).top(k).astype(vectors.dtype)
    debiased[words.debiased] = unit(erase(neutral, neutral @ basis.T))
    return debiased


def erase(vectors: Matrix, concept: Matrix) -> Matrix:
    """The least change to `vectors` that leaves them uncorrelated with `concept`'s columns.

    That is the oblique projection I - C (C^T S^+ C)^+ C^T S^+, with S the vectors' covariance and
    C their covariance with the concept.
    """
    centred = vectors - vectors.mean(axis=0)
    covariance = (centred.T @ centred).astype(np.float64)
    cross = (centred.T @ (concept - concept.mean(axis=0))).astype(np.float64)
    readers = np.linalg.pinv(covariance, rcond=1e-7, hermitian=True) @ cross
    writers = np.linalg.pinv(cross.T @ readers) @ cross.T
    erased: Matrix = vectors - centred @ readers.astype(vectors.dtype) @ writers.astype(
        vectors.dtype
    )
    return erased
