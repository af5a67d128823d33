"""Variants averaged over seeds, with intervals and paired differences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import t as student

from softdebias.evaluation.metrics import Metric, metrics_of
from softdebias.results import Variant

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # half the interval's width; None for one seed
    by_construction: bool = False
    shared_evidence: bool = False

    @property
    def is_clear_of_zero(self) -> bool:
        return self.margin is not None and abs(self.mean) > max(self.margin, 1e-6)


def estimate(values: Sequence[float], by_construction: bool = False) -> Estimate | None:
    if not values:
        return None
    margin = None
    if len(values) > 1:
        error = np.std(values, ddof=1) / np.sqrt(len(values))
        margin = float(student.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * error)
    return Estimate(float(np.mean(values)), margin, by_construction)


@dataclass(frozen=True)
class Seeds:
    """One variant in all of its seeds."""

    name: str
    runs: list[Variant]

    @property
    def first(self) -> Variant:
        return self.runs[0]

    def by_seed(self, key: str) -> dict[int, float]:
        return {run.seed: value for run in self.runs if (value := run.value(key)) is not None}

    def estimate(self, key: str) -> Estimate | None:
        found = estimate(list(self.by_seed(key).values()), self.is_forced(key))
        shared = any(key in run.scores and run.scores[key].shared_evidence for run in self.runs)
        return found and replace(found, shared_evidence=shared)

    def is_forced(self, key: str) -> bool:
        return all(key in run.scores and run.scores[key].by_construction for run in self.runs)

    def mean(self, key: str) -> float | None:
        values = list(self.by_seed(key).values())
        return float(np.mean(values)) if values else None

    def difference_from(self, other: "Seeds", key: str) -> Estimate | None:
        """Paired by seed, which takes out the noise that the two share."""
        ours, theirs = self.by_seed(key), other.by_seed(key)
        if len(other.runs) == 1 and theirs:  # it stands for every seed
            theirs = dict.fromkeys(ours, *theirs.values())
        differences = [value - theirs[seed] for seed, value in ours.items() if seed in theirs]
        return estimate(differences)

    @property
    def diverged(self) -> int:
        """In how many seeds."""
        return sum(not run.scores for run in self.runs)


def rows_of(variants: Sequence[Variant]) -> list[Seeds]:
    names = dict.fromkeys(variant.name for variant in variants)
    return [Seeds(name, [run for run in variants if run.name == name]) for name in names]


def rows_by_name(variants: Sequence[Variant]) -> dict[str, Seeds]:
    return {row.name: row for row in rows_of(variants)}


def score_keys(variants: Sequence[Variant]) -> list[str]:
    return list(dict.fromkeys(key for variant in variants for key in variant.scores))


def scored_metrics(variants: Sequence[Variant], *groups: str) -> list[Metric]:
    return metrics_of(score_keys(variants), *groups)
