"""What an edit keeps, and what must not matter to it."""

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.embedding import Embedding
from softdebias.geometry import unit
from synthetic import edited, planted_embedding, words_of

EMBEDDING = planted_embedding(fillers=300, dim=30)
WORDS = words_of(EMBEDDING)


def with_an_echo():
    """Axis 1 repeats the debiased words' bias, where the pairs do not show it."""
    vectors = EMBEDDING.vectors.copy()
    vectors[:, 1] = np.where(WORDS.debiased, 3 * vectors[:, 0], 0)
    return vectors


@pytest.mark.parametrize("method", ["hard", "neutralize", "pca", "leace"])
def test_each_word_keeps_its_length(method):
    after = softdebias.debias(keyed_vectors(EMBEDDING), method).vectors
    lengths = np.linalg.norm(EMBEDDING.vectors, axis=1)
    assert np.linalg.norm(after, axis=1) == pytest.approx(lengths, rel=1e-5)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 0.5), (2.0**40, 0), (2.0**-50, 0)])
def test_double_hard_centres_and_searches_the_largest_components(scale, offset):
    """There are more dimensions than it tries components."""
    vectors = with_an_echo()
    after = edited("double-hard", (vectors + offset) * np.float32(scale), WORDS, 1)
    expected = unit((vectors - vectors.mean(axis=0))[WORDS.debiased, 2:])
    assert np.einsum("wd,wd->w", after[WORDS.debiased, 2:], expected).mean() > 0.99


def test_a_pronouns_own_difference_goes_though_the_other_pairs_lack_it():
    vectors = EMBEDDING.vectors.copy()
    rows = EMBEDDING.vocabulary.rows
    vectors[rows["he"], 5] += 3
    keyed = softdebias.debias(keyed_vectors(Embedding(EMBEDDING.vocabulary, vectors)), "neutralize")
    for word in ("w0", "w1", "w2"):
        assert keyed.similarity(word, "he") == pytest.approx(
            keyed.similarity(word, "she"), abs=1e-5
        )
