"""Which trainings need the pairs, and which share a baseline."""

import pytest

from softdebias.config import Config
from softdebias.methods.training.plan import Plan


def plan_of(**options):
    return Plan(Config(**options), Config())


@pytest.mark.parametrize(
    ("options", "needs_pairs"),
    [
        ({}, False),
        ({"swap": 0.5}, True),
        ({"conditional": True}, True),
        ({"conditional": True, "class_field": "region"}, False),
    ],
)
def test_without_a_penalty_only_a_swap_and_markers_need_the_pairs(options, needs_pairs):
    assert plan_of(lambda_=0, **options).needs_pairs == needs_pairs


def test_a_baseline_keeps_the_seed_and_skip_grams_settings_and_nothing_else():
    plan = plan_of(seed=3, dim=50, lambda_=5, swap=0.5, direction="frozen")
    assert plan.baseline().config == Config(seed=3, dim=50, lambda_=0)
    assert plan.changed(lambda_=0, swap=0) == plan.baseline()
    assert plan.changed(lambda_=0).config.swap == 0.5


def test_an_option_goes_off_with_the_one_that_it_needs():
    assert plan_of(swap=0.5, swap_names=True).changed(swap=0) == plan_of()
