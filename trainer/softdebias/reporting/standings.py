"""Each variant's bias left and quality lost against its baseline, and who is ruled out."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from softdebias.evaluation.metrics import QUALITY, metric_of
from softdebias.posthoc import METHODS
from softdebias.reporting.summary import Estimate, Seeds, estimate, rows_by_name, scored_metrics
from softdebias.results import Results, Standing

# A baseline with less bias than this gives no usable ratio.
MIN_BASELINE_BIAS = 0.005
CLEAR_ERRORS = 4
CONTROL_PAIRS_ERASED = 0.5
# With one seed there is no interval, so only shares this far apart count as different.
ONE_SEED_SHARE = 0.05
OVER_BUDGET = "it loses more than the budget"
_ROUNDING = 0.005


@dataclass(frozen=True)
class Ranking:
    deciding: list[str]
    standings: dict[str, Standing]  # the least biased first
    shares: dict[str, dict[int, float]]  # bias left, by variant and seed

    def is_clearly_below(self, name: str, other: str) -> bool:
        ours, theirs = self.shares[name], self.shares[other]
        if len(theirs) == 1:
            theirs = dict.fromkeys(ours, *theirs.values())
        gap = estimate([theirs[seed] - share for seed, share in ours.items() if seed in theirs])
        return bool(
            gap
            and gap.mean > (ONE_SEED_SHARE if gap.margin is None else max(gap.margin, _ROUNDING))
        )


def rank(results: Results, budget: float) -> Ranking:
    rows, floors = rows_by_name(results.variants), deciding_scores(results)
    standings, shares = {}, {}
    for name, row in rows.items():
        baseline, standing = rows[row.first.baseline], Standing()
        standings[name] = standing
        if row.diverged:
            standing.ruled_out = f"it diverged in {row.diverged} of {len(row.runs)} seeds"
            continue
        shares[name] = _bias_left(row, baseline, floors)
        if left := estimate(list(shares[name].values())):
            standing.bias_left, standing.bias_left_margin = max(0.0, left.mean), left.margin
        _weigh_the_cost(standing, row, baseline, budget)
        if row is baseline:
            standing.bias_left_margin = standing.quality_lost_margin = None
    order = sorted(standings, key=lambda name: _or_last(standings[name].bias_left))
    return Ranking(list(floors), {name: standings[name] for name in order}, shares)


def deciding_scores(results: Results) -> dict[str, float]:
    """The scores that bias left is made of, each with its unbiased value. No method forces one."""
    baselines = [row for row in rows_by_name(results.variants).values() if row.first.is_baseline]
    planted = [(row.mean("planted_bias"), row.mean("planted_bias_error")) for row in baselines]
    if all(bias and error is not None and bias > CLEAR_ERRORS * error for bias, error in planted):
        return {"planted_bias": 0.0}
    if results.is_about_the_field_alone:  # the other scores are of another attribute
        return {}
    paired = {f"weat_mean/{family}/gap" for family in results.paired_families}
    floors = {
        metric.key: 1 / results.classes if metric.unbiased == "chance" else metric.unbiased
        for metric in scored_metrics(results.variants)
        if metric.unbiased is not None and metric.key not in paired
    }
    return {
        key: floor
        for key, floor in floors.items()
        if all((row.mean(key) or 0) - floor >= MIN_BASELINE_BIAS for row in baselines)
    }


def _or_last(share: float | None) -> float:
    return np.inf if share is None else share


def _bias_left(row: Seeds, baseline: Seeds, floors: dict[str, float]) -> dict[int, float]:
    """Their mean is a ratio of means, and their spread is that ratio's, by the delta method."""
    shares = []
    for key, floor in floors.items():
        ours, theirs = row.by_seed(key), baseline.by_seed(key)
        if len(ours) < len(row.runs) or len(theirs) < len(baseline.runs):
            return {}
        after = np.array(list(ours.values())) - floor
        before = np.array([theirs.get(seed, fmean(theirs.values())) for seed in ours]) - floor
        if before.mean() <= 0:
            return {}
        ratio = after.mean() / before.mean()
        shares.append(max(0.0, ratio) + (after - ratio * before) / before.mean())
    seeds = [run.seed for run in row.runs]
    return dict(zip(seeds, np.mean(shares, axis=0).tolist(), strict=True)) if shares else {}


def _weigh_the_cost(standing: Standing, row: Seeds, baseline: Seeds, budget: float) -> None:
    """A drop rules a variant out only if its whole interval is over the budget."""
    drops = {
        metric.key: Estimate(-change.mean, change.margin)
        for metric in scored_metrics(row.runs, QUALITY)
        if (change := row.difference_from(baseline, metric.key))
    }
    over = {key: drop for key, drop in drops.items() if drop.mean - (drop.margin or 0) > budget}
    if drops:
        test, drop = max((over or drops).items(), key=lambda item: item[1].mean)
        standing.quality_lost, standing.quality_lost_margin = drop.mean + 0.0, drop.margin
        standing.quality_test = test if drop.mean > 0 else None
    turned = row.difference_from(baseline, "control_pairs")
    steps = [*row.first.method.split("+"), *row.first.options]
    erases = any(METHODS[step].erases for step in steps if step in METHODS)
    if erases or (turned and -turned.mean >= CONTROL_PAIRS_ERASED):
        standing.ruled_out = "it takes the attribute even from words that should keep it"
    elif over:
        standing.ruled_out = f"{OVER_BUDGET} on {metric_of(test).title}"
