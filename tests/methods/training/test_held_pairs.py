"""What the projection lever does to the pairs between two strides."""

import numpy as np
import pytest
import torch

from softdebias.attribute.direction import bias_subspace
from softdebias.config import Config
from softdebias.geometry import unit
from softdebias.methods.training.projection import Projection
from softdebias.skipgram.step import Model
from synthetic import PAIRS, data_of, planted_embedding, words_of

EMBEDDING = planted_embedding(fillers=200)
WORDS = words_of(EMBEDDING)
PAIR_ROWS = np.array([[EMBEDDING.vocabulary.rows[word] for word in pair] for pair in PAIRS])


def model_of(vectors):
    return Model(torch.tensor(vectors), torch.tensor(vectors))


def lever_of(**options):
    return Projection(Config(**options), data_of(WORDS))


def after_a_stride(vectors, warm=None, **options):
    """With a step of 0, so that the penalty itself does nothing."""
    model, at_the_start = model_of(vectors), model_of(vectors if warm is None else warm)
    lever = lever_of(**options)
    lever.start(at_the_start, at_the_start)
    lever.act(model, 0.0)
    return model.inputs.numpy()


def with_a_typical_word():
    """The debiased words share axis 1, and so does each pair's second word, as rarer ones do."""
    vectors = EMBEDDING.vectors.astype(np.float64)
    vectors[WORDS.debiased, 1] += 5
    vectors[PAIR_ROWS[:, 1], 1] += 2
    return vectors


@pytest.mark.parametrize(("lambda_", "left"), [(0, 1), (0.25, 0.75), (1, 0), (10, 0)])
def test_lambda_up_to_1_is_the_share_by_which_pairs_are_levelled(lambda_, left):
    vectors = with_a_typical_word()
    typical = unit(unit(vectors[WORDS.debiased]).mean(axis=0))
    held = after_a_stride(vectors, lambda_=lambda_)
    before, after = (np.diff(unit(one[PAIR_ROWS]) @ typical) for one in (vectors, held))
    assert before.min() > 0.1
    assert after == pytest.approx(left * before, abs=1e-6)
    assert np.array_equal(held[WORDS.debiased], vectors[WORDS.debiased])


def test_a_frozen_direction_leaves_the_pairs_alone_if_they_are_not_held():
    vectors = with_a_typical_word()
    assert np.array_equal(after_a_stride(vectors, direction="frozen", hold_pairs=False), vectors)


def test_a_tracked_direction_always_holds_them():
    vectors = with_a_typical_word()
    assert np.array_equal(after_a_stride(vectors, hold_pairs=False), after_a_stride(vectors))


def test_pairs_that_left_a_frozen_direction_are_turned_back():
    warm = EMBEDDING.vectors.astype(np.float64)
    drifted = warm.copy()
    drifted[:, 2] += warm[:, 0]

    def cosine(vectors):
        return bias_subspace(vectors, WORDS).top(1)[0] @ bias_subspace(warm, WORDS).top(1)[0]

    assert cosine(drifted) < 0.8
    assert cosine(after_a_stride(drifted, warm, direction="frozen")) == pytest.approx(1)


@pytest.mark.parametrize("hold_pairs", [True, False])
def test_held_pairs_carry_the_direction_over_to_a_restart(hold_pairs):
    fresh = np.random.default_rng(0).normal(size=EMBEDDING.vectors.shape)
    warm = EMBEDDING.vectors.astype(np.float64)
    model = model_of(fresh)
    lever_of(direction="frozen", hold_pairs=hold_pairs).start(model, model_of(warm))
    for table in (model.inputs.numpy(), model.outputs.numpy()):
        assert table[PAIR_ROWS] == pytest.approx((warm if hold_pairs else fresh)[PAIR_ROWS])
        assert np.array_equal(table[WORDS.debiased], fresh[WORDS.debiased])
