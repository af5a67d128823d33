"""Iterative nullspace projection (Ravfogel et al. 2020)."""

import numpy as np
from sklearn.svm import LinearSVC

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.poles import most_leaning
from softdebias.errors import InputError
from softdebias.geometry import Matrix, project_out, unit
from softdebias.methods.posthoc.edit import Edit
from softdebias.words.vocabulary import Rows

DEFAULT_ROUNDS = 10
POOL_WORDS = 150_000
WORDS_A_CLASS = 7_500


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Fit an edit that removes what `k` rounds of linear classifiers use to tell the classes apart.

    The classifiers learn from the debiased words that lean most towards each class.
    """
    dim = vectors.shape[1]
    rounds = k or max(1, min(DEFAULT_ROUNDS, dim // (4 * words.direction_count)))
    if rounds * words.direction_count >= dim:
        raise InputError("--k", f"{rounds} rounds leave nothing of {dim} dimensions. Lower it.")
    pool = unit(vectors[np.flatnonzero(words.debiased)[:POOL_WORDS]])
    leanings = pool @ bias_subspace(vectors, words).class_directions.T
    leaning, classes = most_leaning(leanings, WORDS_A_CLASS)
    removed = classifier_directions(pool[leaning].astype(np.float64), classes, rounds)
    return Edit(debiased_rows=lambda rows: unit(project_out(rows, removed)))


def classifier_directions(vectors: Matrix, classes: Rows, rounds: int) -> Matrix:
    """Return, as orthonormal rows, the directions that `rounds` linear classifiers use in turn.

    Each classifier is trained with the directions of the earlier ones projected out.
    """
    removed = np.zeros((0, vectors.shape[1]))
    for _ in range(rounds):
        classifier = LinearSVC(dual=False, random_state=0)
        weights = classifier.fit(project_out(vectors, removed), classes).coef_
        _, sizes, directions = np.linalg.svd(project_out(weights, removed), full_matrices=False)
        removed = np.concatenate([removed, directions[sizes > 1e-8][: classes.max()]])
    return removed
