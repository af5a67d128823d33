"""What a given lambda does in a whole training, against the closed form."""

from collections import Counter

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from synthetic import planted_corpus, planted_embedding

pytestmark = pytest.mark.usefixtures("few_strides")

LINES = planted_corpus(1500).splitlines()
COUNTS = Counter(" ".join(LINES).split())
START = keyed_vectors(planted_embedding(fillers=100))
ABSENT = [f"w{number}" for number in range(100)]  # so only the penalty moves them


def squared(weight, attribute):
    """The built-in penalty, whose mean is over the text's own words."""
    return (weight[attribute.debiased] @ attribute.direction.T).square().sum() / 500


@pytest.mark.parametrize(
    ("lambda_", "rate", "warmup", "penalty"),
    [(1, 0.025, 0.25, None), (6, 0.01, 0.5, None), (1, 0.025, 0.25, squared)],
)
def test_a_leaning_decays_as_the_gradient_flow_says(lambda_, rate, warmup, penalty):
    options = {"lambda_": lambda_, "learning_rate": rate, "warmup": warmup, "direction": "frozen"}
    options |= {"epochs": 2, "subsample": 0, "holdout": 0, "min_count": 1, "device": "cpu"}
    options |= {"penalty": penalty} if penalty else {}
    trained = softdebias.train(LINES, init=START, **options)
    _, sizes, (direction, *_) = np.linalg.svd(START[ABSENT] - trained[ABSENT])
    assert sizes[1] < 1e-4 * sizes[0]
    before, after = (np.linalg.norm(keyed[ABSENT] @ direction) for keyed in (START, trained))

    found = softdebias.inspect(trained, list(COUNTS))["words"]
    debiased = 500 if penalty else sum(not word["exempt"] for word in found)
    # The rate falls in a straight line to nearly 0, so its sum after the warm-up is a triangle.
    summed_rate = 2 * COUNTS.total() * rate * (1 - warmup) ** 2 / 2
    assert np.log(before / after) == pytest.approx(2 * lambda_ * summed_rate / debiased, rel=0.1)
