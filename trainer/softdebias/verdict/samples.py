"""Estimate a score with an interval that covers both the seeds and its test's items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, sqrt

import numpy as np
from scipy.special import stdtrit

from softdebias.geometry import Matrix
from softdebias.metrics.jackknife import GROUPS
from softdebias.results import Score

_ROUNDING = 1e-6
LASTING_SHARE = 1 / 3  # of one seed's variance over items: the least that three seeds can leave


@dataclass(frozen=True)
class Estimate:
    """A mean with its standard error, from which Student's t gives an interval."""

    mean: float
    error: float | None = None  # the standard error, or None if it cannot be estimated
    degrees_of_freedom: float = np.inf
    by_construction: bool = False
    shared_evidence: bool = False

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% interval, or None without a standard error."""
        return None if self.error is None else self._reach(0.025)

    def is_clearly_above(self, limit: float = 0.0, risk: float = 0.025) -> bool:
        """Return whether the mean exceeds `limit` in a one-sided t-test at the level `risk`."""
        return self.error is not None and self.mean - limit > max(self._reach(risk), _ROUNDING)

    @property
    def is_clear_of_zero(self) -> bool:
        """Whether there is a 95% interval and it excludes 0."""
        return self.margin is not None and abs(self.mean) > max(self.margin, _ROUNDING)

    def _reach(self, risk: float) -> float:
        return -float(stdtrit(self.degrees_of_freedom, risk)) * (self.error or 0.0)


@dataclass(frozen=True)
class Sample:
    """One score in each seed, with its jackknife values over the test's items.

    Sums and differences pair the values by seed and by item, so noise that both sides share
    cancels.
    """

    by_seed: dict[int, Matrix]  # the score, then its value with each group of items left out
    assumed_error: float = 0.0  # the standard error over items, for scores with no jackknife
    # One seed cannot show how seeds vary, so a trained variant is taken to vary as its items do.
    is_trained: bool = False
    is_shared: bool = False  # a baseline or edit that has one run, which pairs with every seed

    @staticmethod
    def of(scores: dict[int, Score], is_trained: bool, is_shared: bool) -> "Sample":
        """Build a sample from the score of each seed."""
        by_seed = {
            seed: np.array([score.value, *(score.jackknife or [score.value] * GROUPS)])
            for seed, score in scores.items()
        }
        error = float(np.mean([score.error for score in scores.values()]))
        return Sample(by_seed, error, is_trained, is_shared)

    @property
    def mean(self) -> float:
        """The mean of the score over the seeds."""
        return float(np.mean([values[0] for values in self.by_seed.values()]))

    def scaled(self, factor: float, offset: float = 0.0) -> "Sample":
        """Return the sample of `factor * score + offset`."""
        by_seed = {seed: factor * values + offset for seed, values in self.by_seed.items()}
        return replace(self, by_seed=by_seed, assumed_error=abs(factor) * self.assumed_error)

    def __add__(self, other: "Sample") -> "Sample":
        ours = self.by_seed
        theirs = other.by_seed
        if other.is_shared:
            theirs = dict.fromkeys(ours, *theirs.values())
        elif self.is_shared:
            ours = dict.fromkeys(theirs, *ours.values())
        by_seed: dict[int, Matrix] = {
            seed: values + theirs[seed] for seed, values in ours.items() if seed in theirs
        }
        error = hypot(self.assumed_error, other.assumed_error)
        is_trained = self.is_trained or other.is_trained
        return Sample(by_seed, error, is_trained, self.is_shared and other.is_shared)

    def __sub__(self, other: "Sample") -> "Sample":
        return self + other.scaled(-1)

    def over_seeds(self) -> Estimate:
        """Return the mean with its error over seeds alone. One seed gives no error."""
        values = [values[0] for values in self.by_seed.values()]
        if len(values) < 2:
            return Estimate(self.mean)
        return Estimate(
            self.mean, float(np.std(values, ddof=1)) / sqrt(len(values)), len(values) - 1
        )

    def estimate(self) -> Estimate:
        """Return the mean with its error over seeds and items.

        The two variances are added, with Satterthwaite's degrees of freedom.
        """
        seeds = self.over_seeds()
        if not (of_items := self._variance_over_items()):
            return seeds
        if seeds.error is None:
            return Estimate(self.mean, sqrt(of_items * (1 + self.is_trained)), GROUPS - 1)
        of_seeds = seeds.error**2
        spread = of_seeds**2 / seeds.degrees_of_freedom + of_items**2 / (GROUPS - 1)
        return Estimate(self.mean, sqrt(of_seeds + of_items), (of_seeds + of_items) ** 2 / spread)

    def might_be_clear_with_more_seeds(self) -> bool:
        """Return whether the mean is clear of 0 by the part of its error that seeds cannot lower.

        That part is the choice of items. Within one seed, it cannot be told from the noise of each
        item, so a share of it is assumed to average out.
        """
        share = 1 if len(self.by_seed) > 1 else LASTING_SHARE
        lasting = sqrt(share * self._variance_over_items())
        return Estimate(self.mean, lasting, GROUPS - 1).is_clear_of_zero

    def _variance_over_items(self) -> float:
        jackknife = np.mean(list(self.by_seed.values()), axis=0)[1:]
        spread = float(jackknife.var()) if np.ptp(jackknife) else 0.0
        return (GROUPS - 1) * spread + self.assumed_error**2


def mean_of(samples: Sequence[Sample]) -> Sample:
    """Average several samples, keeping their pairing by seed and by item."""
    return sum(samples[1:], samples[0]).scaled(1 / len(samples))
