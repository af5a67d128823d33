"""What the penalty does to the pairs."""

import numpy as np
import pytest

from softdebias.geometry import unit
from softdebias.methods.training.pairs import levelled, on_their_sides

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("classes", [2, 3])
def test_levelling_evens_out_closeness_to_the_typical_word_and_nothing_else(classes):
    members = RANDOM.normal(size=(5, classes, 8))
    typical = np.eye(8)[0]
    turned = levelled(members, typical, 1.0)
    assert np.ptp(unit(members)[..., 0], axis=1).min() > 0.01
    assert np.ptp(unit(turned)[..., 0], axis=1).max() < 1e-12
    assert np.linalg.norm(turned, axis=2) == pytest.approx(np.linalg.norm(members, axis=2))
    assert unit(turned[..., 1:]) == pytest.approx(unit(members[..., 1:]))
    assert levelled(members, typical, 0.0) == pytest.approx(members)


def test_a_pair_moves_as_one_unless_its_difference_is_reversed():
    right, shifted, reversed_ = leans = np.array([[0.3, -0.3], [-0.1, -0.5], [-0.2, 0.2]])
    members = np.stack([leans, np.ones((3, 2))], axis=2)
    moved = on_their_sides(members, np.array([[1.0, 0], [-1, 0]]))[..., 0]
    assert (moved * [1, -1] > 0).all()
    assert moved[0] == pytest.approx(right)
    assert np.diff(moved[1]) == pytest.approx(np.diff(shifted))
    assert np.abs(moved[2]).max() < np.abs(reversed_).max() / 5
