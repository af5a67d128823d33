"""The contract between a lever and the rest. Every hook is optional."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch

from softdebias.config import Config
from softdebias.corpus.tokens import Corpus
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix
from softdebias.posthoc.edit import Edit
from softdebias.results import Scores
from softdebias.training.skipgram import Model
from softdebias.training.text import Text
from softdebias.wordsets.matching import MatchedWords


@dataclass
class Lever:
    """One lever in one training. It is made anew after each checkpoint, and keeps only `state`."""

    option: ClassVar[str | None]  # the config field that switches it on; None for always
    from_first_step: ClassVar[bool] = False  # if so, its trainings have a warm-up of their own
    baseline_note: ClassVar[str | None] = None  # names what `study_baseline` gives

    config: Config  # of this training
    words: MatchedWords
    device: torch.device
    prepared: Any = None  # from `prepare`
    note: Any = None  # from `study_baseline`
    state: Any = None  # small and fit for JSON; it is checkpointed with the model
    corpus_words: int | None = None  # how many of the first rows occur in the corpus

    @classmethod
    def is_on(cls, config: Config) -> bool:
        return cls.option is None or bool(getattr(config, cls.option))

    @staticmethod
    def prepare(config: Config, corpus: Corpus, words: MatchedWords) -> Any:
        """Once in a run, before anything is written: check inputs, or read the corpus."""

    @staticmethod
    def study_baseline(model: Model, words: MatchedWords) -> Matrix:
        """With a `baseline_note`, the lever's trainings wait for this from their baseline."""
        raise NotImplementedError

    @property
    def debiased_count(self) -> int:
        """What a penalty is a mean over. Words that the corpus lacks do not dilute it."""
        return int(self.words.debiased[: self.corpus_words].sum())

    @property
    def uses_names(self) -> bool:
        """If so, a sweep gives the post-hoc methods the first names too."""
        return False

    def start(self, model: Model, warm: Model) -> None:
        """After the warm-up. `model` is `warm` itself, unless training starts afresh."""

    def shape(self, text: Text) -> None:
        """Change a shard's text before it is cut into blocks. This runs ahead, on any thread."""

    def act(self, model: Model, exposure: float) -> None:
        """After each stride. `exposure` is the learning rate times the stride's tokens.

        What this does to the debiased words' vectors, it must do to `model.riders` too.
        """

    def curves(self, model: Model, space: Space) -> dict[str, float]:
        """At each checkpoint: values for TensorBoard."""
        return {}

    def finish(self, vectors: Matrix) -> Edit | None:
        """An edit of the trained vectors, before they are exported."""
        return None

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        """Add or withdraw scores, and warn. With `own_labels`, the probes read the own baseline."""
