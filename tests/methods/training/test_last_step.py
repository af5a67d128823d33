"""The edit that ends a training also takes out what only first names show."""

import numpy as np
import pytest

import softdebias
from softdebias.geometry import unit
from synthetic import BUILT_IN, planted_corpus

pytestmark = pytest.mark.usefixtures("few_strides")

NAMES = [[name.lower() for name in names[:10]] for names in BUILT_IN.names]
HOBBIES = [[f"{hobby}{number}" for number in range(10)] for hobby in ("golf", "yoga")]


def lines():
    """The hobbies stand beside first names, and never beside a pair."""
    random = np.random.default_rng(0)
    of_hobbies = [
        " ".join(random.permutation([*random.choice(NAMES[side], 3), *HOBBIES[side][n % 7 :][:4]]))
        for n, side in enumerate(random.integers(2, size=1000))
    ]
    return random.permutation(planted_corpus(1500).splitlines() + of_hobbies).tolist()


def stereotype(**method):
    """How much nearer each class's hobbies are to its own names than to the other's."""
    keyed = softdebias.train(lines(), epochs=2, dim=24, subsample=0, device="cpu", **method)
    names, hobbies = (
        unit(keyed[male]).mean(axis=0) - unit(keyed[female]).mean(axis=0)
        for male, female in (NAMES, HOBBIES)
    )
    return names @ hobbies


def test_a_stereotype_that_only_first_names_carry_goes_too():
    without_the_edit = stereotype(conditional=True)
    assert without_the_edit > 0.2
    assert abs(stereotype()) < without_the_edit / 20
    assert abs(stereotype(conditional=True, blind=True)) < without_the_edit / 20
