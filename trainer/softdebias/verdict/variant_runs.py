"""Group a run's results into rows, each of which holds one variant in all of its seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from softdebias.metrics.table import Metric, is_a_change, metrics_of
from softdebias.results import HARD, Results, Standing, Variant
from softdebias.verdict.samples import Estimate, Sample

PLANTED = "planted_bias"


@dataclass(frozen=True)
class VariantRuns:
    """One variant in all of its seeds."""

    name: str
    runs: list[Variant]

    @property
    def first(self) -> Variant:
        """The first run that did not diverge, or the very first if all did."""
        return next((run for run in self.runs if run.scores), self.runs[0])

    def by_seed(self, key: str) -> dict[int, float]:
        """Return a score's value in each seed in which it is defined."""
        return {run.seed: value for run in self.runs if (value := run.value(key)) is not None}

    def sample(self, key: str) -> Sample | None:
        """Return a score as a `Sample`, or None if no seed has it."""
        scores = {run.seed: run.scores[key] for run in self.runs if run.value(key) is not None}
        first = self.first
        is_trained = first.is_trained and not first.is_baseline
        is_shared = len(self.runs) == 1 and (first.is_baseline or first.is_posthoc)
        return Sample.of(scores, is_trained, is_shared) if scores else None

    def estimate(self, key: str) -> Estimate | None:
        """Return a score's mean with an interval over seeds alone, or None if no seed has it.

        The interval leaves out the test's items, since all variants share them.
        """
        if not (sample := self.sample(key)):
            return None
        shared = any(key in run.scores and run.scores[key].shared_evidence for run in self.runs)
        marks = {"by_construction": self.is_forced(key), "shared_evidence": shared}
        return replace(sample.over_seeds(), **marks)

    def paired(self, key: str, baseline: "VariantRuns | None") -> Estimate | None:
        """Return a score's mean, with the interval of its change from `baseline`.

        This is the one interval that views show. A baseline itself has none. Nor has planted bias,
        whose interval is given for the share that is left.
        """
        if not (level := self.estimate(key)):
            return None
        is_other = baseline is not None and baseline.name != self.name and key != PLANTED
        change = self.difference_from(baseline, key) if baseline and is_other else None
        if not change:
            return replace(level, error=None)
        return replace(level, error=change.error, degrees_of_freedom=change.degrees_of_freedom)

    def is_forced(self, key: str) -> bool:
        """Return whether the method fixes this score by construction in every seed."""
        return all(key in run.scores and run.scores[key].by_construction for run in self.runs)

    def mean(self, key: str) -> float | None:
        """Return a score's mean over the seeds that have it, or None if none does."""
        values = list(self.by_seed(key).values())
        return float(np.mean(values)) if values else None

    def difference_from(self, other: "VariantRuns", key: str) -> Estimate | None:
        """Return this variant's score minus that of `other`, or None if no seeds can be paired."""
        ours = self.sample(key)
        theirs = other.sample(key)
        if ours and theirs and (difference := ours - theirs).by_seed:
            return difference.estimate()
        return None

    @property
    def diverged(self) -> int:
        """The number of seeds in which the variant diverged or failed, and so has no scores."""
        return sum(not run.scores for run in self.runs)

    @property
    def failure(self) -> str:
        """A phrase such as "diverged in 1 of 3 seeds"."""
        verb = "failed" if self.first.is_posthoc or self.first.penalty else "diverged"
        return f"{verb} in {self.diverged} of {len(self.runs)} seeds"


def rows_of(variants: Sequence[Variant]) -> list[VariantRuns]:
    """Group runs by the name of their variant, in order of first appearance."""
    names = dict.fromkeys(variant.name for variant in variants)
    return [VariantRuns(name, [run for run in variants if run.name == name]) for name in names]


def rows_by_name(variants: Sequence[Variant]) -> dict[str, VariantRuns]:
    """Return the rows of `rows_of`, keyed by name."""
    return {row.name: row for row in rows_of(variants)}


def hard_beside(
    variant: Variant, rows: dict[str, VariantRuns], standings: Mapping[str, Standing]
) -> VariantRuns | None:
    """Find the strongest hard debiasing of the same baseline, with first names or without.

    One that is ruled out is taken only if there is no other.
    """
    order = sorted(standings, key=lambda name: bool(standings[name].ruled_out))
    hard = (rows[name] for name in order if name in rows and rows[name].first.method == HARD)
    return next((row for row in hard if row.first.baseline == variant.baseline), None)


def untouched_beside(variant: Variant, rows: dict[str, VariantRuns]) -> VariantRuns | None:
    """Find the vectors of --init, as they were scored beside the same baseline."""
    untouched = (row for row in rows.values() if row.first.is_untouched)
    return next((row for row in untouched if row.first.baseline == variant.baseline), None)


def offered(variants: Sequence[Variant]) -> Variant | None:
    """Return the trained variant that a run with no winner offers: `thorough`, or else the last."""
    stored = [variant for variant in variants if variant.vectors]
    return next((one for one in stored if one.is_thorough), stored[-1] if stored else None)


def score_keys(variants: Sequence[Variant]) -> list[str]:
    """Return the key of every score that any variant has, in order of first appearance."""
    return list(dict.fromkeys(key for variant in variants for key in variant.scores))


def scored_metrics(variants: Sequence[Variant], *groups: str) -> list[Metric]:
    """Return the metrics that the variants were scored on, only those of `groups` if given.

    A task's own change from the baseline is left out. It is of one seed, and would give the
    verdict's change a second interval.
    """
    keys = (key for key in score_keys(variants) if not is_a_change(key))
    return metrics_of(keys, *groups)


def featured(results: Results) -> list[VariantRuns]:
    """Return the few variants that figures and short tables show.

    They are the winner (or else the leader), its baseline, the best variant that is neither a
    baseline nor a post-hoc edit, and hard debiasing.
    """
    rows = {row.name: row for row in rows_of(results.variants) if row.first.scores}
    verdict = results.verdict
    standings = verdict.standings if verdict else {}
    order = [name for name, standing in standings.items() if not standing.ruled_out] + list(rows)
    own = [
        name for name in order if not (rows[name].first.is_posthoc or rows[name].first.is_baseline)
    ]
    leaders = [verdict.winner] if verdict and verdict.winner else order[:1]
    first = rows[leaders[0]].first
    hard = [row.name] if (row := hard_beside(first, rows, standings)) else []
    names = dict.fromkeys([first.baseline, *leaders, *own[:1], *hard])
    return [rows[name] for name in names if name in rows]


def featured_for_damage(results: Results) -> list[VariantRuns]:
    """Return the featured variants, and the one whose paired words keep fewest neighbours."""
    scored = [row for row in rows_of(results.variants) if row.mean("paired_stability") is not None]
    worst = sorted(scored, key=lambda row: row.mean("paired_stability") or 0)[:1]
    return list({row.name: row for row in (*featured(results), *worst)}.values())
