"""A text whose pairs give no direction is refused. One that is only small is not."""

import random

import numpy as np
import pytest

import softdebias
from softdebias.methods.training.evidence import CLEAR, agreement
from synthetic import PAIRS, planted_corpus

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

OPTIONS = {"epochs": 1, "dim": 16, "device": "cpu"}


def by_a_coin(lines):
    """The planted corpus, with a coin choosing the member of each pair."""
    coin = random.Random(0)
    pairs = {word: pair for pair in (*PAIRS, ("his", "her")) for word in pair}
    return [
        " ".join(coin.choice(pairs.get(word, [word])) for word in line.split())
        for line in planted_corpus(lines).splitlines()
    ]


def test_pairs_that_are_used_alike_are_refused_unless_no_direction_is_needed(tmp_path):
    text = by_a_coin(5000)
    for options in ({}, {"lambda_": 1}, {"out": tmp_path / "run"}):
        with pytest.raises(softdebias.InputError, match="give no direction"):
            softdebias.train(text, **OPTIONS, **options)
    assert not (tmp_path / "run").exists()
    assert "he" in softdebias.train(text, lambda_=0, **OPTIONS)


def test_a_text_that_is_too_small_to_tell_gets_vectors(caplog):
    assert "he" in softdebias.train(by_a_coin(300), **OPTIONS)
    assert "too small for conclusions" in caplog.text


@pytest.mark.parametrize("classes", [2, 3])
def test_agreement_is_clear_only_where_groups_share_their_contexts(classes):
    draws = np.random.default_rng(0)
    usual = 300 / np.arange(1, 501)
    by_chance = [agreement(draws.poisson(usual, (15, classes, 500)) * 1.0) for _ in range(50)]
    assert max(by_chance) < CLEAR
    favoured = np.exp(0.5 * draws.normal(size=(classes, 500)))
    counts = draws.poisson(usual * favoured, (2, classes, 500)) * 1.0
    assert agreement(counts) > CLEAR


def test_a_class_that_is_hardly_mentioned_does_not_look_like_agreement():
    draws = np.random.default_rng(0)
    usual = np.outer([1, 0.005], 3000 / np.arange(1, 5001))
    assert max(agreement(draws.poisson(usual, (15, 2, 5000)) * 1.0) for _ in range(5)) < CLEAR
