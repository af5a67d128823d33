"""The words that lean furthest towards each class, and how well they cluster."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from softdebias.geometry import Matrix
from softdebias.words.vocabulary import Rows


def most_leaning(leanings: Matrix, count: int) -> tuple[Rows, Rows]:
    """Return up to `count` words that lean most towards each class, and their classes.

    `leanings` is [word, class]. At most a third of the words are taken, so that a small vocabulary
    still has a middle.
    """
    count = min(count, len(leanings) // (3 * leanings.shape[1]))
    words = np.argsort(-leanings, axis=0, kind="stable")[:count].T
    return words.ravel(), np.repeat(np.arange(len(words)), words.shape[1])


def clustering_accuracy(vectors: Matrix, classes: Rows) -> float:
    """Measure how well k-means recovers the classes, under the best naming of its clusters."""
    count = int(classes.max()) + 1
    distinct, clusters = np.unique(vectors, axis=0, return_inverse=True)
    if len(distinct) > count:  # or else k-means has nothing to choose, and may warn
        clusters = KMeans(count, n_init=10, random_state=0).fit_predict(vectors)
    table = np.bincount(classes * count + clusters.ravel(), minlength=count**2).reshape(
        count, count
    )
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(classes))
