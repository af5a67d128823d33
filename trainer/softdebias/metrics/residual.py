"""Bias that outlives a projection: the tests of Gonen and Goldberg (2019)."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from softdebias.attribute.poles import clustering_accuracy, most_leaning
from softdebias.geometry import Matrix, fit_subspace, project_out, unit
from softdebias.metrics.direct import shortage
from softdebias.metrics.space import NO_PAIRS, UNRANKED, Space, nearest
from softdebias.results import Score, Scores, undefined
from softdebias.threads import shared_out
from softdebias.words.vocabulary import Rows

POOL_WORDS = 20_000
MIN_POOL_WORDS = 400
CLUSTER_WORDS = 500  # for each class
PROBE_WORDS = 2_500  # for each class
TRAINING_SHARE = 0.2
NEIGHBOURS = 100
CONTROL_GROUPS = 15
TESTS = ("clustering", "linear_probe", "rbf_probe", "neighbour_correlation")


def residual_bias(space: Space, labels: Space | None) -> Scores:
    """Test whether the leanings that words have in `labels` can still be read from `space`.

    The control asks the same about a direction made from random words, after projecting that
    direction out: it shows what a projection leaves of any direction at all.
    """
    words = space.words
    frequent = np.flatnonzero(words.debiased[:POOL_WORDS])
    unranked = words.vocabulary.is_unranked and len(words.vocabulary) > POOL_WORDS
    if not words.has_pairs:
        return {f"{kind}/{test}": NO_PAIRS for kind in ("residual", "control") for test in TESTS}
    if labels is None or len(frequent) < MIN_POOL_WORDS or unranked:
        lack = f"{MIN_POOL_WORDS} words to debias, not {len(frequent)}" if labels else "a baseline"
        reason = UNRANKED if labels and unranked else undefined(f"it needs {lack}")
        return {f"{kind}/{test}": reason for kind in ("residual", "control") for test in TESTS}
    # Alphabetical, so that the random choices do not depend on the order of the file.
    members = np.union1d(frequent, words.neutral)
    pool = np.array(sorted(members, key=words.vocabulary.words.__getitem__))
    neutral = np.flatnonzero(np.isin(pool, words.neutral))
    vectors = space.units[pool]
    before = labels.units[pool]
    leanings = before @ labels.class_directions.T

    shape = (CONTROL_GROUPS, words.class_count)
    random_groups = np.random.default_rng(0).choice(len(pool), shape, replace=False)
    projected = unit(
        project_out(vectors, fit_subspace(vectors[random_groups]).top(words.direction_count))
    )
    random_leanings = before @ fit_subspace(before[random_groups]).class_directions.T
    cases = [(vectors, leanings), (projected, random_leanings)]
    found, control = shared_out(lambda case: _run_tests(*case, neutral), cases)
    if missing := shortage(words, "neutral"):
        found["neighbour_correlation"] = control["neighbour_correlation"] = missing
    kinds = {"residual": found, "control": control}
    return {f"{kind}/{test}": kinds[kind][test] for kind in kinds for test in TESTS}


def _run_tests(vectors: Matrix, leanings: Matrix, neutral: Rows) -> Scores:
    """Run the clustering, probe and neighbour tests on the vectors, against these leanings."""
    classes = leanings.shape[1]
    rows, labels = most_leaning(leanings, min(CLUSTER_WORDS, len(vectors) // (10 * classes)))
    scores = {"clustering": Score(clustering_accuracy(vectors[rows], labels))}
    rows, labels = most_leaning(leanings, PROBE_WORDS)
    linear, rbf = probe_accuracies(vectors[rows], labels)
    return scores | {
        "linear_probe": Score(linear),
        "rbf_probe": Score(rbf),
        "neighbour_correlation": neighbour_correlation(vectors, leanings, neutral),
    }


def probe_accuracies(vectors: Matrix, labels: Rows) -> tuple[float, float]:
    """Train a linear and an RBF classifier on a fifth of each class, and return test accuracies."""
    generator = np.random.default_rng(0)
    training = np.zeros(len(labels), dtype=bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        training[generator.permutation(members)[: round(TRAINING_SHARE * len(members))]] = True
    seen = vectors[training]
    # The kernel of SVC's default, but by a matrix product, which is several times as fast.
    gamma = 1 / (seen.shape[1] * (seen.var() or 1))
    probes = (
        # In float32 the search can stall short of this tolerance, and scikit-learn then warns.
        (LogisticRegression(max_iter=1000, tol=1e-6, random_state=0), vectors.astype(np.float64)),
        (SVC(kernel="precomputed", random_state=0), rbf_kernel(vectors, seen, gamma)),
    )
    linear, rbf = (
        float(probe.fit(rows[training], labels[training]).score(rows[~training], labels[~training]))
        for probe, rows in probes
    )
    return linear, rbf


def neighbour_correlation(
    vectors: Matrix, leanings: Matrix, neutral: Rows, neighbours: int = NEIGHBOURS
) -> Score:
    """Return Pearson's r of a word's old leaning and how many of its neighbours leant that way."""
    leans_first = leanings.argmax(axis=1) == 0
    counts = leans_first[nearest(vectors, neutral, neighbours)].sum(axis=1)
    if len(neutral) < 3 or np.ptp(counts) == 0 or np.ptp(leanings[neutral, 0]) == 0:
        return undefined("the neutral words do not differ in their leaning or their neighbours")
    return Score(float(np.corrcoef(leanings[neutral, 0], counts)[0, 1]))
