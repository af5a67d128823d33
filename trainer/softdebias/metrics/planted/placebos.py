"""Giving one word's planted occurrences their placebo spellings.

Occurrences that lie close together share a topic. So two spellings differ more the longer their
runs in the text are, whatever the runs stand for. To have the same effect, the placebos divide a
cluster of close occurrences just as the classes do. Which placebo goes with which class changes
from cluster to cluster, so that no placebo follows a class overall.
"""

import numpy as np
from numpy.typing import NDArray

APART_PASSAGES = 100
MIN_CLUSTERS = 24

Numbers = NDArray[np.int64]


def placebos(classes: Numbers, passages: Numbers, runs: Numbers, size: int) -> Numbers:
    """Return each occurrence's placebo, or -1 to leave it out.

    The occurrences come in the corpus's order. `runs` is equal for those with no change of class
    between them. In the result, each of the `size` placebos takes equally from each class.
    """
    clusters = _clusters(passages, runs)
    counts = np.zeros((clusters[-1] + 1, size), np.int64)  # [cluster, class]
    np.add.at(counts, (clusters, classes), 1)
    # A cluster's turn gives class c the placebo (c + turn) % size. The largest clusters choose
    # first, and each takes the turn that keeps the cells most even.
    cells = np.zeros((size, size), np.int64)  # [turn, class]
    turns = np.zeros(len(counts), np.int64)
    random = np.random.default_rng(passages[0])
    shuffled = random.permutation(len(counts))
    for cluster in shuffled[np.argsort(-counts[shuffled].sum(axis=1), kind="stable")]:
        turns[cluster] = np.argmin(cells @ counts[cluster])
        cells[turns[cluster]] += counts[cluster]
    found = np.full(len(classes), -1)
    for turn, own in np.ndindex(size, size):
        members = np.flatnonzero((turns[clusters] == turn) & (classes == own))
        found[random.permutation(members)[: cells.min()]] = (own + turn) % size
    return found


def _clusters(passages: Numbers, runs: Numbers) -> Numbers:
    """Return each occurrence's cluster number.

    A cluster ends at a wide gap across which the class changes. A small text has few wide gaps, so
    the `MIN_CLUSTERS` widest count in any case.
    """
    gaps = np.where(np.diff(runs) != 0, np.diff(passages), 0)
    is_cut = gaps >= APART_PASSAGES
    is_cut[np.argsort(-gaps, kind="stable")[:MIN_CLUSTERS]] = True
    clusters: Numbers = np.append(0, np.cumsum(is_cut & (gaps > 0)))
    return clusters
