"""What a metric gets to look at."""

from dataclasses import dataclass
from functools import cached_property

from softdebias.metrics.quality import QualityTests
from softdebias.metrics.search import Search
from softdebias.metrics.sembias import Questions
from softdebias.metrics.space import Space
from softdebias.metrics.task import Task


@dataclass(frozen=True)
class Case:
    """The vectors to score, with everything that a metric may compare them with or test them on."""

    space: Space
    baseline: Space | None  # before debiasing; it may have other words
    shared: tuple[Space, Space | None]  # `space` and `baseline`, on the words that both have
    labels: Space | None  # another seed's baseline, to say how words leant
    align: bool  # whether the baseline was trained apart, so that its axes differ
    quality: QualityTests
    sembias: Questions | None
    task: Task | Search | None

    @cached_property
    def axes(self) -> Space:
        """The space whose directions to score against: the baseline's, if `space` has lost them."""
        return self.space.axes(self.baseline)

    @property
    def direction_removed(self) -> bool:
        """Whether debiasing removed the baseline's direction from the pairs too."""
        return self.axes is not self.space
