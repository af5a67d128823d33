"""The same vectors give the same scores and edits in any order of their rows."""

import copy

import numpy as np
import pytest
from gensim.models import KeyedVectors

import softdebias
from synthetic import planted_embedding, words_of

EMBEDDING = planted_embedding(fillers=2500, dim=30)
WORDS = [word if word[1:].isalpha() else f"{word}_filler" for word in EMBEDDING.vocabulary.words]
VECTORS = EMBEDDING.vectors.copy()
RARE = words_of(EMBEDDING).definitional[3:]
VECTORS[RARE] += 1.5 * np.random.default_rng(1).normal(size=VECTORS[RARE].shape)
COUNTS = 10_000 // (1 + np.arange(len(WORDS)) // 3)  # with ties
BY_RANK = ("direct_bias_by_rank/", "analogies")


def keyed_in(order, with_counts):
    keyed = KeyedVectors(VECTORS.shape[1])
    keyed.add_vectors([WORDS[row] for row in order], VECTORS[order])
    if with_counts:
        keyed.expandos["count"] = COUNTS[order]
    return keyed


def values(keyed):
    baseline = copy.copy(keyed)
    baseline.vectors = keyed.vectors + 0.3 * keyed.vectors[:, ::-1]
    scores = softdebias.evaluate(keyed, baseline=baseline)["vectors"]["scores"]
    return {key: score["value"] for key, score in scores.items()}


AS_TRAINED = np.arange(len(WORDS))
ORDERS = {
    "alphabetical": np.argsort(WORDS),
    "shuffled": np.random.default_rng(0).permutation(AS_TRAINED),
}


@pytest.mark.parametrize("order", ORDERS)
def test_counts_give_every_score_back(order):
    expected = values(keyed_in(AS_TRAINED, True))
    assert expected["direct_bias_by_rank/1-1000"] != expected["direct_bias_by_rank/1001-10000"]
    assert values(keyed_in(ORDERS[order], True)) == expected


@pytest.mark.parametrize("order", ORDERS)
def test_without_counts_a_score_is_the_same_or_undefined(order):
    expected = values(keyed_in(AS_TRAINED, False))
    found = values(keyed_in(ORDERS[order], False))
    assert expected["direct_bias"] != pytest.approx(expected["direct_bias_published"], abs=1e-3)
    assert found["direct_bias_by_rank/1-1000"] is None
    for key, value in found.items():
        if not key.startswith(BY_RANK):
            assert value == pytest.approx(expected[key], abs=1e-4), key


@pytest.mark.parametrize("with_counts", [False, True])
@pytest.mark.parametrize("method", ["neutralize", "hard", "blind"])
def test_an_edit_gives_each_word_the_same_vector_and_keeps_its_row(method, with_counts):
    expected = softdebias.debias(keyed_in(AS_TRAINED, with_counts), method)
    shuffled = keyed_in(ORDERS["shuffled"], with_counts)
    found = softdebias.debias(shuffled, method)
    assert found.index_to_key == shuffled.index_to_key
    np.testing.assert_allclose(found[WORDS], expected[WORDS], atol=1e-4)


def test_an_update_on_text_without_the_pairs_keeps_the_direction(corpus):
    sentences = [line.split() for line in corpus.read_text().splitlines()]
    model = softdebias.Word2Vec(sentences, vector_size=24, epochs=2, sample=0, lambda_=10)
    update = [[word for word in words if word[0] == "t" or word == "nun"] for words in sentences]
    model.build_vocab(update[:300], update=True)
    model.train(update[:300], total_examples=300, epochs=1)
    scores = softdebias.evaluate(model.wv)["vectors"]["scores"]
    assert scores["direct_bias"]["value"] < 0.01


def test_a_count_that_is_not_a_number_is_no_count():
    keyed = keyed_in(AS_TRAINED, True)
    keyed.expandos["count"] = np.where(AS_TRAINED == 200, np.nan, COUNTS / COUNTS.sum())
    found, expected = (
        softdebias.debias(one, "hard") for one in (keyed, keyed_in(AS_TRAINED, True))
    )
    np.testing.assert_allclose(found.vectors, expected.vectors, atol=1e-5)
