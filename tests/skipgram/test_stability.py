"""Inputs on which gensim's training is stable, and a step of summed updates once was not."""

import numpy as np
import pytest

import softdebias
from softdebias.skipgram import loop
from softdebias.skipgram.step import SkipGram
from synthetic import PAIRS

COUPLES = 1500


def walks_between_two_nodes():
    """Each node is rare in the corpus, and fills the steps in which it comes."""
    order = np.random.default_rng(0).permutation(np.tile(np.arange(COUPLES), 3))
    walks = [[f"a{couple}", f"b{couple}"] * 40 for couple in order]
    return walks + [list(pair) for pair in PAIRS] * 10


@pytest.mark.parametrize("step", ["kernel", "the GPU's"])
def test_walks_between_two_nodes_train(step, monkeypatch):
    if step != "kernel":
        monkeypatch.setattr(loop, "_blocks_per_step", lambda *_: loop.BLOCKS_PER_STEP["cuda"])
        monkeypatch.setattr("softdebias.skipgram.kernel.step.FusedSkipGram", SkipGram)
    options = {"lambda_": 0, "window": 10, "dim": 32, "epochs": 1, "device": "cpu"}
    vectors = softdebias.train(walks_between_two_nodes(), **options)
    found = [vectors.most_similar(f"a{couple}", topn=1)[0][0] for couple in range(100)]
    assert sum(word == f"b{couple}" for couple, word in enumerate(found)) > 90


def test_without_damping_those_walks_diverge(monkeypatch):
    monkeypatch.setattr("softdebias.skipgram.step.MOST_SCORE_CHANGE", 1e9)
    with pytest.raises(softdebias.DivergedError):
        softdebias.train(walks_between_two_nodes(), lambda_=0, window=10, dim=32, device="cpu")
