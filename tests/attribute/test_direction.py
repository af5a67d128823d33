"""The direction where rare pairs are noise, and where they are not."""

import numpy as np
import pytest

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import match_words
from softdebias.geometry import fit_subspace
from softdebias.words.vocabulary import Vocabulary
from synthetic import BUILT_IN, PAIRS, planted_embedding, words_of


def undertrained(seed):
    """Gender is axis 0. Rare pairs barely have it, and differ along axis 1 by their frequency."""
    random = np.random.default_rng(seed)
    words = [f"w{n}" for n in random.permutation(12_000)]
    vectors = random.normal(size=(len(words), 30))
    for number, pair in enumerate([("his", "her"), *PAIRS]):
        is_frequent = number < 4
        row = 20 + 2 * number if is_frequent else 700 * number
        words[row : row + 2] = pair
        step = random.normal(size=30) * 0.2
        step[0 if is_frequent else 1] += 2 if is_frequent else random.choice([-2, 2])
        vectors[row : row + 2] = vectors[row] * (np.arange(30) > 1) + [step, -step]
    return vectors, match_words(BUILT_IN, Vocabulary(words))


@pytest.mark.parametrize("seed", range(3))
def test_the_noise_of_rare_pairs_does_not_take_the_direction(seed):
    vectors, words = undertrained(seed)
    assert bias_subspace(vectors, words).components[0, 0] > 0.9
    assert abs(fit_subspace(vectors[words.definitional]).components[0, 0]) < 0.3


def test_pairs_that_agree_count_alike_as_published():
    embedding = planted_embedding()
    vectors, words = embedding.vectors, words_of(embedding)
    published = fit_subspace(vectors[words.definitional]).components
    np.testing.assert_allclose(bias_subspace(vectors, words).components, published, atol=1e-9)
