"""Double-Hard debiasing (Wang et al. 2020): first remove what word frequency adds."""

from dataclasses import replace

import numpy as np

from softdebias.attribute.direction import bias_subspace, subspace_from
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.poles import clustering_accuracy, most_leaning
from softdebias.geometry import Matrix, project_out, unit
from softdebias.methods.posthoc import hard
from softdebias.methods.posthoc.edit import Edit
from softdebias.words.vocabulary import Rows

CANDIDATES = 20
POOL_WORDS = 50_000
WORDS_A_CLASS = 500


def fit(vectors: Matrix, words: MatchedWords, k: int | None, names: bool = False) -> Edit:
    """Fit an edit that centres all words, removes the frequency component, then applies `hard`."""
    k = words.require_k(k, vectors.shape[1])
    centred = vectors - (mean := vectors.mean(axis=0))
    component = distorting_component(vectors, centred, words, k)[None]
    then = hard.fit(project_out(centred, component), words, k, names)
    return replace(then, every_row=lambda rows: unit(project_out(rows - mean, component)))


def distorting_component(vectors: Matrix, centred: Matrix, words: MatchedWords, k: int) -> Matrix:
    """Return the principal component that is taken to carry word frequency.

    Of the top `CANDIDATES`, it is the one whose removal, followed by projecting out the bias
    directions, makes the most biased words hardest to cluster by class.
    """
    pool = np.flatnonzero(words.debiased)[:POOL_WORDS]
    leanings = unit(vectors[pool]) @ bias_subspace(vectors, words).class_directions.T
    rows, classes = most_leaning(leanings, WORDS_A_CLASS)
    scaled = np.ldexp(centred, -np.frexp(max(centred.max(), -centred.min()))[1])  # lossless
    components = np.linalg.eigh((scaled.T @ scaled).astype(np.float64))[1].T[::-1][:CANDIDATES]

    def accuracy_without(component: Matrix) -> float:
        def purified(chosen: Rows) -> Matrix:
            return project_out(centred[chosen], component[None])

        basis = subspace_from(purified, words).top(k)
        return clustering_accuracy(unit(project_out(purified(pool[rows]), basis)), classes)

    best: Matrix = min(components, key=accuracy_without)
    return best
