"""The interface between a lever and the training that calls it. Every hook is optional."""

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
    """One debiasing technique, such as a penalty or word swapping, as one training applies it.

    A lever is built anew after each pause, and keeps only what `state` returns.
    """

    class Options(msgspec.Struct, frozen=True):
        """The fields of `Config` that the lever reads. Each lever declares its own."""

    option: ClassVar[str | None]  # the config field that switches it on; None for always
    unless: ClassVar[str | None] = None  # a config field that switches it off
    from_first_step: ClassVar[bool] = False  # if so, its trainings have a warm-up of their own
    baseline_note: ClassVar[str | None] = None  # names what `study_baseline` gives

    def __init__(self, options: Any, data: TrainingData, note: Matrix | None = None) -> None:
        self.options = options  # an instance of `Options`, with this training's values
        self.data = data
        self.words = data.words
        self.device = data.device
        self.note = note  # from `study_baseline`

    @staticmethod
    def study_baseline(model: Model, words: MatchedWords) -> Matrix:
        """Return what the lever needs to know of the baseline, the model trained without debiasing.

        It is called only if `baseline_note` is set. The lever's trainings then wait for their
        baseline, and get the result as `note`.
        """
        raise NotImplementedError

    @cached_property
    def debiased(self) -> Tensor:
        """A mask of the rows of `model.inputs` to debias, which include the planted spellings."""
        planted = self.data.planting.spelling_count if self.data.planting else 0
        mask = np.pad(self.words.debiased, (0, planted), constant_values=True)
        return torch.from_numpy(mask).to(self.device)

    @property
    def debiased_count(self) -> int:
        """The number of words that a penalty averages over, without those that the corpus lacks."""
        return int(self.words.debiased[: self.data.corpus.facts.vocabulary_size].sum())

    @property
    def uses_names(self) -> bool:
        """Whether the lever uses first names. If so, a sweep's post-hoc methods get them too."""
        return False

    def state(self) -> object:
        """Return what must survive a pause. It is stored with the model, as a small JSON value."""
        return None

    def restore(self, state: Any) -> None:
        """Take back the value that `state` returned. This is not called if that was None."""

    def prepare(self) -> None:
        """Check the inputs, or read the corpus, before anything is trained or written."""

    def start(self, model: Model, warm: Model) -> None:
        """Set the lever up after the warm-up. `model` is `warm`, unless training starts afresh."""

    def shape(self, text: Text) -> None:
        """Change a shard's text before it is cut into blocks. This runs ahead, on any thread."""

    def act(self, model: Model, step_size: float) -> None:
        """Update the model after each stride, a run of many skip-gram steps.

        `step_size` is the learning rate times the stride's tokens. Estimate from
        `model.word_vectors`, and change `model.inputs`.
        """

    def settle(self, model: Model) -> None:
        """Do any work that `act` has put off. This is called after the last stride."""

    def curves(self, model: Model, space: Space) -> dict[str, float]:
        """Return the values to plot in TensorBoard at a checkpoint."""
        return {}

    def finish(self, vectors: Matrix) -> Edit | None:
        """Return an edit to apply to the trained word vectors before they are exported, if any."""
        return None

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        """Add or withdraw scores of the finished variant `name`, and warn of its faults.

        `own_labels` says that the probes took their labels from this training's own baseline.
        """
