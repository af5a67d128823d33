"""Work out what each variant gains and costs against its baseline, and which one wins."""

from collections.abc import Sequence

from softdebias.methods.posthoc.table import erases_the_attribute
from softdebias.metrics.table import QUALITY
from softdebias.results import Results, Standing
from softdebias.verdict.samples import Estimate, Sample, mean_of
from softdebias.verdict.task_kinds import SEARCH, SHARES, task_bias_name, task_kind
from softdebias.verdict.variant_runs import PLANTED, VariantRuns, rows_by_name, scored_metrics

CLEAR_ERRORS = 4  # standard errors by which the baseline's planted bias must exceed 0
RISK = 0.05  # the chance of naming a winner where no variant is better than its baseline
CONTROL_PAIRS_ERASED = 0.5
SAME_COST = 0.5  # as a share of the budget: losses that are closer count as equal
OVER_BUDGET = "it clearly loses more quality than the budget"
ERASES = "it takes the attribute even from words that should keep it"
ONLY_FORCED = "it forces the rank shift to 0, and does not clearly narrow the share gap"
OUTCOMES = {
    "best": "the cheapest in quality of those that are tied for the least bias",
    "tied": "no other variant is clearly less biased",
    "behind": "clearly better than its baseline, but clearly worse than another variant",
    "no clear gain": "not clearly better than its baseline, allowing for the number of variants",
    "ruled out": "never recommended, and the report says why",
    "not ranked": "this run cannot tell",
}


class Ranking:
    """The variants of a run in order of bias, with each one's standing and the winner.

    The user's task decides the order if it was scored, and otherwise planted bias does. No other
    score ranks methods as planted bias does. `budget` is the quality that a variant may lose.
    """

    def __init__(self, results: Results, budget: float) -> None:
        self.rows = rows_by_name(results.variants)
        self.budget = budget
        self._results = results
        self.task = task_kind(results)
        self.task_bias = task_bias_name(results)
        self.deciding = self._deciding_score()
        self.is_by_task = self.deciding == self.task.bias
        standings = {name: self._standing(row) for name, row in self.rows.items()}
        biases = [(name, bias) for name, row in self.rows.items() if (bias := self._bias(row))]
        # A bias is the task's gap, or the share of planted bias left. The least comes first.
        self.biases = dict(sorted(biases, key=lambda pair: pair[1].mean))
        self.standings = {name: standings[name] for name in (*self.biases, *standings)}
        rivals = [name for name in self.biases if not self.rows[name].first.is_baseline]
        self.eligible = [name for name in rivals if not standings[name].ruled_out]
        # These variants are clearly better than their baseline. Some may be ruled out.
        self.gaining = self._gaining(rivals)
        self.winner, self.tied = self.best_of(self.eligible)
        for name, standing in self.standings.items():
            standing.outcome = self._outcome(name)

    @property
    def quality_tests(self) -> list[str]:
        """The keys of the tests that the budget applies to. With a task, only the user's count."""
        keys = [metric.key for metric in scored_metrics(self._results.variants, QUALITY)]
        if self.is_by_task:
            return [key for key in keys if key == self.task.quality or key.startswith("benchmark/")]
        return keys

    @property
    def too_costly(self) -> str | None:
        """The least biased variant that only the budget keeps from winning."""
        over = (name for name in self.gaining if self.standings[name].ruled_out == OVER_BUDGET)
        return next(over, None)

    def difference(self, name: str, other: str) -> Estimate | None:
        """Return the bias of `name` less that of `other`, or None if no seeds can be paired."""
        difference = self.biases[name] - self.biases[other]
        return difference.estimate() if difference.by_seed else None

    def is_clearly_below(self, name: str, other: str) -> bool:
        """Return whether the variant `name` is clearly less biased than `other`."""
        excess = self.difference(other, name)
        return excess is not None and excess.is_clearly_above()

    def unbeaten(self, names: Sequence[str]) -> list[str]:
        """Return those of `names` that none of the others clearly beats. They are tied.

        A variant that merely has a less biased baseline beats nothing.
        """

        def beats(name: str, other: str) -> bool:
            counts = name in self.gaining or self._baseline_of(name) == self._baseline_of(other)
            return counts and self.is_clearly_below(name, other)

        return [name for name in names if not any(beats(other, name) for other in names)]

    def best_of(self, names: Sequence[str]) -> tuple[str | None, list[str]]:
        """Return the variant to recommend from `names`, if any, and those that are tied with it.

        `names` has the least biased first. Nothing is recommended without a quality test.
        """
        unbeaten = self.unbeaten(names)
        costs = {n: self.standings[n].quality_lost for n in unbeaten if n in self.gaining}
        losses = {name: max(0.0, cost) for name, cost in costs.items() if cost is not None}
        if not losses:
            return None, []
        cheap = min(losses.values()) + SAME_COST * self.budget
        best = next(name for name, loss in losses.items() if loss <= cheap)
        return best, [n for n in unbeaten if n != best and not self.is_clearly_below(n, best)]

    def sample(self, row: VariantRuns, key: str) -> Sample | None:
        """Return a variant's sample of a score, or None if it diverged in any seed.

        A baseline that diverged still gives the seeds in which it has the score.
        """
        return None if row.diverged and not row.first.is_baseline else row.sample(key)

    def loss(self, row: VariantRuns, *tests: str) -> Sample | None:
        """Return the mean drop from the baseline, over those of the tests that both have."""
        baseline = self.rows[row.first.baseline]
        pairs = [(self.sample(baseline, key), self.sample(row, key)) for key in tests]
        drops = [before - after for before, after in pairs if before and after]
        return mean_of(drops) if drops else None

    def _deciding_score(self) -> str | None:
        baselines = [row for row in self.rows.values() if row.first.is_baseline]
        if any(row.mean(self.task.bias) is not None for row in baselines):
            return self.task.bias
        return PLANTED if any(map(self._share_left, baselines)) else None

    def _bias(self, row: VariantRuns) -> Sample | None:
        if self.is_by_task:
            before = self.sample(self.rows[row.first.baseline], self.task.bias)
            return self.sample(row, self.task.bias) if before else None
        return self._share_left(row) if self.deciding else None

    def _baseline_of(self, name: str) -> str:
        return self.rows[name].first.baseline

    def _gaining(self, rivals: list[str]) -> list[str]:
        """Return the rivals that clearly beat their baseline, or beat a variant that does.

        A noisy variant's lead over a similar one can be clearer than its lead over the baseline.
        """
        risk = RISK / max(2, len(self.eligible))
        found: list[str] = []
        for name in reversed(rivals):
            baseline = self._baseline_of(name)
            gain = self.difference(baseline, name)
            alike = (other for other in found if self._baseline_of(other) == baseline)
            if (gain and gain.is_clearly_above(0, risk)) or any(
                self.is_clearly_below(name, other) for other in alike
            ):
                found.append(name)
        return found[::-1]

    def _share_left(self, row: VariantRuns) -> Sample | None:
        """Return the share of the baseline's planted bias that is left, if that bias is clear.

        The mean is a ratio of means, and the spread is that ratio's, by the delta method.
        """
        baseline = self.rows[row.first.baseline]
        after = self.sample(row, PLANTED)
        before = self.sample(baseline, PLANTED)
        error = baseline.mean("planted_bias_error")
        if not (after and before and error is not None and before.mean > CLEAR_ERRORS * error):
            return None
        if row is baseline:
            return before.scaled(0, 1)
        ratio = after.mean / before.mean
        return (after - before.scaled(ratio)).scaled(1 / before.mean, ratio)

    def _standing(self, row: VariantRuns) -> Standing:
        standing = Standing()
        if row.diverged:
            standing.ruled_out = f"it {row.failure}"
            return standing
        baseline = self.rows[row.first.baseline]

        def with_margin(sample: Sample) -> tuple[float, float | None]:
            return sample.mean + 0.0, None if row is baseline else sample.estimate().margin

        if share := self._share_left(row):
            left, standing.bias_left_margin = with_margin(share)
            standing.bias_left = max(0.0, left)
        if narrowed := self.loss(row, self.task.bias):
            standing.gap_change, standing.gap_change_margin = with_margin(narrowed.scaled(-1))
        if lost := self.loss(row, *self.quality_tests):
            standing.quality_lost, standing.quality_lost_margin = with_margin(lost)
        standing.quality_test = self._clearest_loss(row)
        if not self.is_by_task and erases(row, baseline):
            standing.ruled_out = ERASES
        elif lost and lost.estimate().is_clearly_above(self.budget):
            standing.ruled_out = OVER_BUDGET
        elif self._is_only_forced(row):
            standing.ruled_out = ONLY_FORCED
        return standing

    def _is_only_forced(self, row: VariantRuns) -> bool:
        if self.task is not SEARCH or row.first.is_baseline or not row.is_forced(SEARCH.bias):
            return False
        narrowed = self.loss(row, SHARES.bias)
        return bool(narrowed and not narrowed.estimate().is_clearly_above())

    def _clearest_loss(self, row: VariantRuns) -> str | None:
        tests = [metric.key for metric in scored_metrics(row.runs, QUALITY)]
        losses = {key: lost.estimate() for key in tests if (lost := self.loss(row, key))}
        clear = [key for key, lost in losses.items() if lost.is_clearly_above(0, RISK / len(tests))]
        return max(clear, key=lambda key: losses[key].mean, default=None)

    def _outcome(self, name: str) -> str:
        if self.standings[name].ruled_out:
            return "ruled out"
        if self.rows[name].first.is_baseline:
            return "baseline"
        if name in (self.winner, *self.tied):
            return "best" if name == self.winner else "tied"
        if name in self.biases and name not in self.gaining:
            return "no clear gain"
        return "behind" if self.winner and name in self.biases else "not ranked"


def erases(row: VariantRuns, baseline: VariantRuns) -> bool:
    """Return whether a variant takes the attribute even from words that should keep it."""
    turned = row.difference_from(baseline, "control_pairs")
    is_turned = turned is not None and -turned.mean >= CONTROL_PAIRS_ERASED
    return is_turned or erases_the_attribute(row.first)
