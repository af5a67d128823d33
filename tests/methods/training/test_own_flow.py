"""A user's penalty is followed down its gradient, against flows with a closed form."""

import math

import pytest
import torch

from softdebias.config import Config
from softdebias.methods.own import OwnFunctions, attribute_of, using
from softdebias.methods.training.own_penalty import OwnPenalty
from softdebias.skipgram.step import Model
from synthetic import data_of, planted_embedding, words_of

EMBEDDING = planted_embedding(fillers=40)
WORDS = words_of(EMBEDDING)
START = torch.from_numpy(EMBEDDING.vectors).double()


def flowed(penalty, time, strides=1, settles=True):
    """The table after this much time, in equal strides."""
    model = Model(START.clone(), START)
    config = Config(lambda_=1, penalty="mine", direction="frozen", hold_pairs=False)
    with using(OwnFunctions(penalties={"mine": lambda weight, _: penalty(weight)})):
        lever = OwnPenalty(config, data_of(WORDS))
        lever.start(model, model)
        for _ in range(strides):
            lever.act(model, time / strides)
        if settles:
            lever.settle(model)
    return model.inputs


@pytest.mark.parametrize("strides", [1, 6, 15])
@pytest.mark.parametrize("time", [0.3, 2.0, 1e6])
def test_a_parabola_decays_exponentially_however_the_time_is_cut(time, strides):
    after = flowed(lambda weight: weight[:, 1].square().sum(), time, strides)
    torch.testing.assert_close(after[:, 1], START[:, 1] * math.exp(-2 * time), atol=1e-6, rtol=0)
    assert torch.equal(after[:, 2:], START[:, 2:])


@pytest.mark.parametrize(("strides", "followed"), [(5, 0), (6, 6), (13, 12)])
def test_a_slope_is_followed_every_six_strides(strides, followed):
    after = flowed(lambda weight: weight[:, 1].sum(), strides, strides, settles=False)
    torch.testing.assert_close(after[:, 1], START[:, 1] - followed)


@pytest.mark.parametrize("time", [10, 1e6])
@pytest.mark.parametrize("power", [1, 1.2, 4, 8])
def test_a_penalty_that_is_no_parabola_still_falls(power, time):
    def penalty(weight):
        return (weight[:, 1].abs() ** power).sum()

    assert penalty(flowed(penalty, time)) < 0.9 * penalty(START)
    assert penalty(flowed(penalty, 20 * time, strides=120)) < 0.1 * penalty(START)


@pytest.mark.parametrize("time", [10, 1e3, 1e6])
def test_an_exponential_penalty_falls_at_any_lambda(time):
    def penalty(weight):
        return (weight[:, 1].cosh() - 1).sum()

    assert penalty(flowed(penalty, 20 * time, strides=120)) < 0.01 * penalty(START)


def test_a_planted_spelling_passes_for_a_word_to_debias():
    attribute = attribute_of(WORDS, START[:1].numpy(), len(START) + 3)
    assert attribute.debiased.tolist() == [*WORDS.debiased, True, True, True]
    assert len(set(attribute.vocabulary)) == len(START) + 3
