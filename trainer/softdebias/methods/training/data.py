"""The inputs that all trainings of a run share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, cast

import torch

from softdebias.attribute.matching import MatchedWords
from softdebias.corpus.tokens import Corpus
from softdebias.methods.training.reference import Reference
from softdebias.metrics.planted.spellings import Planting
from softdebias.skipgram.loop import Start
from softdebias.skipgram.sampling import Tuning

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The corpus, the matched word set, the device and the other inputs of a run's trainings."""

    corpus: Corpus
    words: MatchedWords  # in the corpus's vocabulary
    device: torch.device
    start: Start | None = None
    reference: Reference | None = None
    planting: Planting | None = None
    tuning: Tuning = field(default_factory=Tuning)
    _computed: dict[object, object] = field(default_factory=dict, init=False)

    def once(self, compute: Callable[["TrainingData"], Value]) -> Value:
        """Return `compute(self)`, cached so that one pass over the corpus serves every training."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return cast(Value, self._computed[compute])
