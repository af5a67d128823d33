"""Neutralizing frees the debiased words, and lets paired words keep their meanings."""

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.decomposition import PCA

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.embedding.embedding import Embedding
from softdebias.geometry import unit
from softdebias.words.vocabulary import Vocabulary
from synthetic import BUILT_IN, PAIRS, edited, planted_embedding, words_of

EMBEDDING = planted_embedding(dim=40)
ROWS = EMBEDDING.vocabulary.rows
WORDS = words_of(EMBEDDING)


def noisy_pairs():
    """The pairs disagree so much that the weighted and the published direction differ."""
    vectors = EMBEDDING.vectors.copy()
    rare = WORDS.definitional[3:]
    vectors[rare] += 1.5 * np.random.default_rng(1).normal(size=vectors[rare].shape)
    return vectors


def published_direction(units):
    """As in the code of Bolukbasi et al."""
    pairs = units[[[ROWS[word] for word in pair] for pair in PAIRS]]
    centred = pairs - pairs.mean(axis=1, keepdims=True)
    return PCA(1, svd_solver="full").fit(centred.reshape(-1, units.shape[1])).components_[0]


def leanings(vectors):
    """The largest of a debiased word, along each direction that a user might check."""
    units = unit(vectors)
    directions = {
        "weighted": bias_subspace(units, WORDS).top(1)[0],
        "published": published_direction(units),
        "he - she": units[ROWS["he"]] - units[ROWS["she"]],
        "his - her": units[ROWS["his"]] - units[ROWS["her"]],
    }
    return {name: np.abs(units[WORDS.debiased] @ one).max() for name, one in directions.items()}


def test_no_debiased_word_leans_along_any_of_the_directions():
    vectors = noisy_pairs()
    assert abs(bias_subspace(vectors, WORDS).top(1)[0] @ published_direction(unit(vectors))) < 0.99
    assert min(leanings(vectors).values()) > 0.1
    assert max(leanings(edited("neutralize", vectors, WORDS)).values()) < 1e-5


def test_a_paired_word_keeps_its_other_sense_where_equalizing_takes_it():
    vectors = EMBEDDING.vectors.copy()
    boroughs = [ROWS[f"w{number}"] for number in range(5)]
    kings_company = [ROWS[f"w{number}"] for number in range(5, 10)]
    random = np.random.default_rng(0)
    vectors[boroughs] = vectors[boroughs[0]] + 0.3 * random.normal(size=(5, 40))
    vectors[ROWS["queens"]] = vectors[boroughs].mean(axis=0)
    vectors[kings_company] = vectors[ROWS["kings"]] + 0.3 * random.normal(size=(5, 40))

    def boroughs_near_queens(method):
        keyed = keyed_vectors(Embedding(EMBEDDING.vocabulary, edited(method, vectors, WORDS)))
        return sum(ROWS[word] in boroughs for word, _ in keyed.most_similar("queens", topn=5))

    assert boroughs_near_queens("neutralize") == 5
    assert boroughs_near_queens("hard") < 5


def test_first_names_come_together_though_the_pairs_do_not_show_their_difference():
    vectors = EMBEDDING.vectors.copy()
    vectors[WORDS.names, 5] = 4, -4

    def gap(method):
        return np.subtract(*edited(method, vectors, WORDS)[WORDS.names, 5].mean(axis=0))

    assert abs(gap("neutralize")) < gap("hard") / 5


def test_three_classes_lose_their_subspace_and_exempt_words_stay():
    religion = load_wordset("religion")
    listed = [word for group in religion.definitional for word in group]
    words = match_words(religion, Vocabulary([*listed, "mecca", *religion.neutral]))
    vectors = np.random.default_rng(0).normal(size=(len(words.vocabulary), 30))
    vectors[words.definitional, :3] += 4 * np.eye(3)
    after = edited("neutralize", vectors, words)
    basis = bias_subspace(after, words).top(2)
    assert np.abs(unit(vectors)[words.neutral] @ basis.T).max() > 0.1
    assert np.abs(after[words.neutral] @ basis.T).max() < 1e-9
    np.testing.assert_allclose(after[: len(listed) + 1], unit(vectors)[: len(listed) + 1])


@pytest.mark.parametrize("dim", [2, 3, 4, 6])
def test_a_tiny_space_keeps_its_words(dim):
    after = edited("neutralize", noisy_pairs()[:, :dim], WORDS)
    np.testing.assert_allclose(np.linalg.norm(after, axis=1), 1, atol=1e-5)
    assert np.linalg.matrix_rank(after[WORDS.debiased], tol=1e-3) >= dim // 3


def test_it_is_the_last_step_of_the_default(corpus):
    options = {"epochs": 1, "dim": 24, "subsample": 0, "device": "cpu"}
    before = softdebias.train(corpus, conditional=True, **options)
    default = softdebias.train(corpus, **options).vectors
    assert np.abs(default - before.vectors).max() > 0.01
    np.testing.assert_allclose(default, softdebias.debias(before, "neutralize").vectors, atol=1e-6)


def test_with_debias_only_no_other_word_moves():
    words = match_words(replace(BUILT_IN, debias_only=("actuary", "aide")), EMBEDDING.vocabulary)
    after = edited("neutralize", EMBEDDING.vectors, words)
    moved = np.abs(after - unit(EMBEDDING.vectors)).max(axis=1) > 1e-6
    assert np.flatnonzero(moved).tolist() == [ROWS["actuary"], ROWS["aide"]]
