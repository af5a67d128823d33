"""What a metric gets to look at."""

from dataclasses import dataclass
from functools import cached_property

from softdebias.evaluation.quality import QualityTests
from softdebias.evaluation.sembias import Questions
from softdebias.evaluation.space import Space
from softdebias.evaluation.task import Task


@dataclass(frozen=True)
class Case:
    space: Space
    baseline: Space | None  # the same vocabulary before debiasing
    labels: Space | None  # another seed's baseline, to say how words leant
    align: bool  # whether the baseline was trained apart, so that its axes differ
    quality: QualityTests
    sembias: Questions | None
    task: Task | None

    @cached_property
    def direction_removed(self) -> bool:
        return self.baseline is not None and self.space.lost_direction_of(self.baseline)

    @property
    def axes(self) -> Space:
        """The vectors whose directions to score against."""
        return self.baseline if self.baseline and self.direction_removed else self.space
