"""What follows the warm-up, and what follows the last stride."""

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from synthetic import planted_corpus, planted_embedding

pytestmark = pytest.mark.usefixtures("few_strides")

LINES = planted_corpus(1500).splitlines()
START = keyed_vectors(planted_embedding(fillers=100))
ABSENT = [f"w{number}" for number in range(100)]  # so only the penalty moves them
OPTIONS = {"epochs": 2, "subsample": 0, "holdout": 0, "min_count": 1, "device": "cpu"}


@pytest.mark.parametrize(
    ("after_warmup", "warmup", "share"),
    [("continue", 0.5, 0.25), ("continue", 0.9, 0.01), ("restart", 0.5, 1)],
)
def test_a_penalty_acts_from_the_warm_up_to_the_last_stride_or_throughout_a_restart(
    after_warmup, warmup, share
):
    """A slope of 1 moves a word by the summed rate. `share` is of the rate's whole triangle."""
    options = OPTIONS | {"after_warmup": after_warmup, "warmup": warmup, "lambda_": 1e-4}

    def slope(weight, attribute):
        return weight[attribute.vocabulary.index("w0"), 3]

    trained = softdebias.train(LINES, init=START, penalty=slope, **options)
    summed_rate = 2 * len(" ".join(LINES).split()) * 0.025 / 2
    moved = START["w0"][3] - trained["w0"][3]
    assert moved == pytest.approx(1e-4 * share * summed_rate, rel=0.3)
    assert np.array_equal(trained[ABSENT[1:]], START[ABSENT[1:]])
