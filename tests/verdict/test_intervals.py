"""Intervals over seeds and items, against scipy's t-tests.

With one item in each group, the jackknife of a mean is exactly the usual standard error.
"""

import numpy as np
import pytest
from scipy import stats

from softdebias.metrics.jackknife import GROUPS, jackknifed
from softdebias.results import Score, Variant
from softdebias.verdict.samples import Estimate
from softdebias.verdict.variant_runs import rows_of

ITEMS = np.random.default_rng(0).normal(0.3, 1, GROUPS)


def mean_of(items):
    return jackknifed(lambda kept: items[kept].mean(), np.arange(GROUPS))


def gain(scores, baseline_scores, method="soft"):
    """Both have a score for each seed."""
    variants = [
        Variant(name=name, method=kind, seed=seed, scores={"x": score})
        for name, kind, given in (("a", method, scores), ("lambda-0", "soft", baseline_scores))
        for seed, score in enumerate(given)
    ]
    ours, baseline = rows_of(variants)
    return ours.difference_from(baseline, "x")


def margin_of(test):
    return np.ptp(test.confidence_interval()) / 2


@pytest.mark.parametrize(("method", "widening"), [("hard", 1), ("soft", 2**0.5)])
def test_one_seed_gives_a_t_interval_and_a_training_counts_its_variance_twice(method, widening):
    found = gain([mean_of(ITEMS)], [Score(0.0)], method)
    expected = widening * margin_of(stats.ttest_1samp(ITEMS, 0))
    assert (found.mean, found.margin) == pytest.approx((ITEMS.mean(), expected), rel=1e-4)


@pytest.mark.parametrize("shifts", [(-0.3, 0.4), (-0.5, 0.1, 0.2, 0.6)])
def test_seeds_and_items_add_up_as_in_welchs_test(shifts):
    found = gain([mean_of(ITEMS + shift) for shift in shifts], [Score(0.0)] * len(shifts))
    welch = stats.ttest_ind(ITEMS, shifts, equal_var=False)
    assert found.mean == pytest.approx(ITEMS.mean() + np.mean(shifts))
    assert found.degrees_of_freedom == pytest.approx(welch.df, rel=1e-4)
    assert found.margin == pytest.approx(margin_of(welch), rel=1e-4)


def test_errors_that_are_not_paired_add_in_squares():
    found = gain([Score(0.5, error=0.03)], [Score(0.2, error=0.04)], "hard")
    assert (found.mean, found.error) == pytest.approx((0.3, 0.05))


def test_an_only_baseline_stands_for_every_seed():
    values = [0.5, 0.7, 0.8]
    found = gain([Score(value) for value in values], [Score(0.2)])
    assert (found.mean, found.error) == pytest.approx((np.mean(values) - 0.2, stats.sem(values)))


@pytest.mark.parametrize(
    ("mean", "error", "is_above", "is_clear"),
    [
        (2.0, 1.0, True, True),
        (1.9, 1.0, False, False),
        (-2.0, 1.0, False, True),
        (2.0, None, False, False),
        (1e-9, 0.0, False, False),
    ],
)
def test_clear_means_beyond_the_95_percent_interval(mean, error, is_above, is_clear):
    estimate = Estimate(mean, error)
    assert (estimate.is_clearly_above(), estimate.is_clear_of_zero) == (is_above, is_clear)


def test_the_tables_interval_is_over_the_seeds_scores_alone():
    seeds = np.random.default_rng(1).normal(size=(3, GROUPS))
    (row,) = rows_of(
        [
            Variant(name="a", method="soft", seed=seed, scores={"x": mean_of(items)})
            for seed, items in enumerate(seeds)
        ]
    )
    expected = margin_of(stats.ttest_1samp(seeds.mean(axis=1), 0))
    assert row.estimate("x").margin == pytest.approx(expected)
