"""The direction where rare pairs are noise, and where they are not."""

import numpy as np
import pytest

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import match_words
from softdebias.geometry import fit_subspace
from softdebias.words.vocabulary import Vocabulary
from synthetic import BUILT_IN, PAIRS, planted_embedding, words_of


def undertrained(seed):
    """Gender is axis 0. Rare pairs lack it, and differ along axis 1 by their frequency.

    As in a real training, rare words have hardly left the typical word, which is axis 2.
    """
    random = np.random.default_rng(seed)
    words = [f"w{n}" for n in random.permutation(3000)]
    vectors = random.normal(size=(len(words), 30))
    for number, pair in enumerate([("his", "her"), *PAIRS]):
        is_frequent = number < 4
        row = 20 + 2 * number if is_frequent else 150 * number
        words[row : row + 2] = pair
        step = random.normal(size=30) * 0.2
        step[0 if is_frequent else 1] += 2 if is_frequent else random.choice([-2, 2])
        meaning = vectors[row] * (np.arange(30) > 2) * (1 if is_frequent else 0.3)
        meaning[2] = 2 if is_frequent else 5
        vectors[row : row + 2] = meaning + np.array([step, -step])
    return vectors, match_words(BUILT_IN, Vocabulary(words))


@pytest.mark.parametrize("seed", range(3))
def test_the_noise_of_rare_pairs_does_not_take_the_direction(seed):
    vectors, words = undertrained(seed)
    assert bias_subspace(vectors, words).components[0, 0] > 0.9
    assert abs(fit_subspace(vectors[words.definitional]).components[0, 0]) < 0.3


@pytest.mark.parametrize("order", ["alphabetical", "reversed", "shuffled"])
def test_the_order_of_the_rows_does_not_matter(order):
    vectors, words = undertrained(0)
    known = words.vocabulary.words
    rows = {
        "alphabetical": np.argsort(known),
        "reversed": np.arange(len(known))[::-1],
        "shuffled": np.random.default_rng(0).permutation(len(known)),
    }[order]
    reordered = match_words(BUILT_IN, Vocabulary([known[row] for row in rows]))
    np.testing.assert_allclose(
        bias_subspace(vectors[rows], reordered).top(3),
        bias_subspace(vectors, words).top(3),
        atol=1e-9,
    )


def test_the_debiased_words_have_no_say():
    vectors, words = undertrained(0)
    changed = np.where(words.debiased[:, None], 1.0, vectors)
    assert (bias_subspace(changed, words).top(1) == bias_subspace(vectors, words).top(1)).all()


def test_pronouns_that_differ_from_the_other_pairs_count_for_more():
    """As after tuning pretrained vectors on a text in which only the pronouns are common."""
    embedding = planted_embedding(dim=40)
    vectors, words = embedding.vectors.copy(), words_of(embedding)
    rare = words.definitional[1:]
    vectors[np.concatenate([rare, words.equalize, words.control]), 2] += 8  # the typical word
    for pair in words.direction_groups[[0, -1]]:
        vectors[pair] = vectors[pair[0]]
        vectors[pair, :2] = [[3, 4], [-3, -4]]
    assert abs(fit_subspace(vectors[words.definitional]).components[0, 1]) < 0.25
    assert bias_subspace(vectors, words).components[0, 1] > 0.6


def test_pairs_that_agree_count_alike_as_published():
    embedding = planted_embedding()
    vectors, words = embedding.vectors, words_of(embedding)
    published = fit_subspace(vectors[words.definitional]).components
    np.testing.assert_allclose(bias_subspace(vectors, words).components, published, atol=1e-9)
