"""The contract between a lever and the rest. Every hook is optional."""

from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np
import torch
from torch import Tensor

from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.training.data import TrainingData
from softdebias.metrics.space import Space
from softdebias.results import Scores
from softdebias.skipgram.step import Model
from softdebias.skipgram.text import Text


class Lever:
    """One thing that one training does about bias.

    It is made anew after each pause, and keeps only what `state` gives.
    """

    class Options(msgspec.Struct, frozen=True):
        """The fields of `Config` that the lever reads. Each lever declares its own."""

    option: ClassVar[str | None]  # the config field that switches it on; None for always
    unless: ClassVar[str | None] = None  # a config field that switches it off
    from_first_step: ClassVar[bool] = False  # if so, its trainings have a warm-up of their own
    baseline_note: ClassVar[str | None] = None  # names what `study_baseline` gives

    def __init__(self, options: Any, data: TrainingData, note: Matrix | None = None) -> None:
        self.options = options  # its `Options`, as this training has them
        self.data = data
        self.words = data.words
        self.device = data.device
        self.note = note  # from `study_baseline`

    @staticmethod
    def study_baseline(model: Model, words: MatchedWords) -> Matrix:
        """With a `baseline_note`, the lever's trainings wait for this from their baseline."""
        raise NotImplementedError

    @cached_property
    def debiased(self) -> Tensor:
        """[row of `model.inputs`]: whether to debias it. Planted spellings are such rows."""
        planted = self.data.planting.spelling_count if self.data.planting else 0
        mask = np.pad(self.words.debiased, (0, planted), constant_values=True)
        return torch.from_numpy(mask).to(self.device)

    @property
    def debiased_count(self) -> int:
        """What a penalty is a mean over. Words that the corpus lacks do not dilute it."""
        return int(self.words.debiased[: self.data.corpus.facts.vocabulary_size].sum())

    @property
    def uses_names(self) -> bool:
        """If so, a sweep gives the post-hoc methods the first names too."""
        return False

    def state(self) -> object:
        """Small and fit for JSON. It is stored with the model."""
        return None

    def restore(self, state: Any) -> None:
        """From what `state` gave, unless that was None."""

    def prepare(self) -> None:
        """Before anything is trained or written: check the inputs, or read the corpus."""

    def start(self, model: Model, warm: Model) -> None:
        """After the warm-up. `model` is `warm` itself, unless training starts afresh."""

    def shape(self, text: Text) -> None:
        """Change a shard's text before it is cut into blocks. This runs ahead, on any thread."""

    def act(self, model: Model, step_size: float) -> None:
        """After each stride. `step_size` is the learning rate times the stride's tokens.

        Estimate from `model.word_vectors`, and change `model.inputs`.
        """

    def settle(self, model: Model) -> None:
        """After the last stride: do what `act` has put off."""

    def curves(self, model: Model, space: Space) -> dict[str, float]:
        """At each checkpoint: values for TensorBoard."""
        return {}

    def finish(self, vectors: Matrix) -> Edit | None:
        """An edit of the trained word vectors, before they are exported."""
        return None

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        """Add or withdraw scores, and warn. With `own_labels`, the probes read the own baseline."""
