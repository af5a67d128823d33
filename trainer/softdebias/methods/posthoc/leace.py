"""Least-squares concept erasure (Belrose et al. 2023)."""

import numpy as np

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, unit
from softdebias.methods.posthoc.edit import Edit, Map


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Fit an edit that erases the debiased words' projections on the top `k` bias directions."""
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    units = unit(vectors[words.debiased])
    erase = fit_eraser(units, units @ basis.astype(vectors.dtype).T)
    return Edit(debiased_rows=lambda rows: unit(erase(rows)))


def fit_eraser(vectors: Matrix, concept: Matrix) -> Map:
    """Return the least-change map that leaves `vectors` uncorrelated with `concept`'s columns.

    That is the oblique projection I - C (C^T S^+ C)^+ C^T S^+, with S the vectors' covariance and
    C their covariance with the concept.
    """
    centred = vectors - (mean := vectors.mean(axis=0))
    covariance = (centred.T @ centred).astype(np.float64)
    cross = (centred.T @ (concept - concept.mean(axis=0))).astype(np.float64)
    readers = np.linalg.pinv(covariance, rcond=1e-7, hermitian=True) @ cross
    writers = (np.linalg.pinv(cross.T @ readers) @ cross.T).astype(vectors.dtype)
    return lambda rows: rows - (rows - mean) @ readers.astype(rows.dtype) @ writers
