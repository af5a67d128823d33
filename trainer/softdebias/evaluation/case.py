"""What a metric gets to look at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softdebias.evaluation.quality import QualityTests
from softdebias.evaluation.sembias import Questions
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix


@dataclass(frozen=True)
class Case:
    space: Space
    baseline: Space | None  # the same vocabulary before debiasing
    labels: Space | None  # another seed's baseline, to say how words leant
    align: bool  # whether the baseline was trained apart, so that its axes differ
    quality: QualityTests
    sembias: Questions | None

    @cached_property
    def direction_removed(self) -> bool:
        """Whether even the pairs lost a direction of the baseline. What is left is not that one."""
        if not self.baseline or self.space.units.shape != self.baseline.units.shape:
            return False
        if not self.space.has_direction:
            return self.baseline.has_direction
        pairs = self.space.units[self.space.words.definitional]
        # Loose enough for vectors that were saved as text with few digits.
        return bool((np.abs(pairs @ self.baseline.basis.T).max(axis=(0, 1)) < 1e-3).any())

    @property
    def basis(self) -> Matrix:
        """The directions to score against."""
        return self.baseline.basis if self.baseline and self.direction_removed else self.space.basis
