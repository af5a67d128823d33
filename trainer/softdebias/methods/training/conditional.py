"""Conditional negatives: a debiased word's negative samples follow the class of its passage.

Skip-gram learns how much likelier a context is beside a word than in the noise. If the noise comes
from passages of the same class, what the class explains is not worth learning. This is conditional
contrastive learning (Ma et al. 2021), with the negatives reweighted and not drawn anew.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor

from softdebias.attribute.matching import MatchedWords
from softdebias.corpus.tokens import BOUNDARY, Corpus
from softdebias.geometry import Matrix
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.lever import Lever
from softdebias.methods.training.swap import Swap
from softdebias.metrics.space import Space
from softdebias.notices import log, warn
from softdebias.results import Scores
from softdebias.skipgram.sampling import Tuning
from softdebias.skipgram.step import Model
from softdebias.skipgram.text import Passages, Text, whole_corpus
from softdebias.threads import in_order

PRIOR_OCCURRENCES = 10
MIN_CLASSED_SHARE = 0.05
MAX_RATIO = 10
MAX_POWER = 1.5
_TOKENS_A_THREAD = 1 << 20


@dataclass(frozen=True)
class ClassCounts:
    """How often each word occurs in the passages of each class."""

    marks: Tensor  # by row: the class that the word marks, from 1, or 0 for none
    counts: Tensor  # [row, class]
    power: float


def passage_classes(text: Text, marks: Tensor, count: int) -> Tensor:
    """Return each token's class, numbered from 1, or 0 if it has none.

    The class is the token's label if the text has labels. Otherwise it is the class with the most
    marker words in the token's passage, and a tie gives none.
    """
    if text.labels is not None:
        return text.labels
    passages = Passages(text)
    return passages.spread(_leaders(passages.tally(text.look_up(marks), count))[0])


def _leaders(tally: Tensor) -> tuple[Tensor, Tensor]:
    """Return each passage's class, and the number of markers by which that class leads."""
    most, leader = tally.topk(2, dim=1)
    leads = most[:, 0] - most[:, 1]
    return ((leader[:, 0] + 1) * (leads > 0)).int(), leads


def _classes_and_certainty(text: Text, marks: Tensor, count: int) -> tuple[Tensor, float]:
    """Return each token's class, and a sum over the tokens.

    Each adds the share of its passage's markers by which its class leads.
    """
    if text.labels is not None:
        return text.labels, 0.0
    passages = Passages(text)
    tally = passages.tally(text.look_up(marks), count)
    classes, leads = _leaders(tally)
    shares = passages.spread(leads.double() / tally.sum(dim=1).clamp(min=1)).numpy()
    return passages.spread(classes), float(shares[text.tokens.numpy() != BOUNDARY].sum())


def noise_ratios(counts: Tensor, keep: Tensor, noise: Tensor, power: float) -> Tensor:
    """Return, as [row, class], how much likelier a word is in a class than in all classed text.

    The ratios are smoothed, raised to `power`, capped, and scaled to a mean of 1 under `noise`.
    """
    sizes = keep @ counts + 1e-9
    base = sizes / sizes.sum()
    shares = (counts + PRIOR_OCCURRENCES * base) / (counts.sum(1, keepdim=True) + PRIOR_OCCURRENCES)
    ratios = (shares / base).pow_(power).clamp_(max=MAX_RATIO)
    return ratios / (noise @ ratios)


def class_marks(words: MatchedWords) -> NDArray[np.int32]:
    """Return for each row the class that its word marks, from 1, or 0 for none."""
    return words.marks(words.wordset.markers, words.wordset.group_members)


def counted_classes(corpus: Corpus, marks: Tensor, count: int) -> tuple[Matrix, float]:
    """Count each word's occurrences in one pass, and return them with the power for their ratios.

    The counts are [row, class], with a first column for text that has no class.
    """
    counts = np.zeros((len(marks) + 1, count + 1))
    certainty = 0.0

    def of_a_part(text: Text) -> tuple[Tensor, float]:
        classes, certainty = _classes_and_certainty(text, marks, count)
        return (text.tokens.long() + 1) * (count + 1) + classes, certainty

    parts = (text for _, text in whole_corpus(corpus))
    for cells, of_the_part in in_order(of_a_part, parts, len(corpus.tokens) // _TOKENS_A_THREAD):
        np.add.at(counts.ravel(), cells.numpy(), 1.0)
        certainty += of_the_part
    # Markers miss or blur the class of many passages, so the others make up for those.
    power = min(MAX_POWER, counts[1:].sum() / max(certainty, 1))
    return counts[1:], power if corpus.labels is None else 1.0


def count_classes(data: TrainingData) -> ClassCounts:
    """Count each word's occurrences by class, and report on the markers' reach."""
    marks = torch.from_numpy(class_marks(data.words))
    count = len(data.corpus.facts.classes) or data.words.class_count
    counts, power = counted_classes(data.corpus, marks, count)
    if data.corpus.labels is None:
        _report(counts.sum(axis=0), data.words)
    return ClassCounts(marks, torch.from_numpy(counts[:, 1:]), power)


@dataclass(frozen=True)
class ClassNoise:
    """The hooks for the training loop that weight negatives by class. Tensors are by row."""

    marks: Tensor
    debiased: Tensor
    ratios: Tensor  # [row, class], with a first column of ones for no class

    @staticmethod
    def of(
        marks: Tensor,
        debiased: Tensor,
        counts: Tensor,
        power: float,
        corpus: Corpus,
        subsample: float,
        tuning: Tuning,
    ) -> "ClassNoise":
        """Work out the ratios from counts [row, class], and put all on the device of `debiased`."""
        keep, noise = map(torch.from_numpy, tuning.probabilities(corpus.counts, subsample))
        ratios = noise_ratios(counts, keep, noise, power).float()
        ratios = torch.nn.functional.pad(ratios, (1, 0), value=1)
        return ClassNoise(marks.to(debiased.device), debiased, ratios.to(debiased.device))

    def shape(self, text: Text) -> None:
        """Give each token of a debiased word the class of its passage."""
        # An exempt word keeps the plain noise, which is how "queen" stays female.
        classes = passage_classes(text, self.marks, self.ratios.shape[1] - 1)
        text.classes = classes * text.look_up(self.debiased)
        text.ratios = self.ratios

    def act(self, model: Model, step_size: float) -> None:
        """Do nothing, since only the text changes."""


class Conditional(Lever):
    """The lever that reweights a debiased word's negatives by the class of its passage."""

    class Options(Lever.Options, frozen=True):
        class_field: str | None
        subsample: float
        swap: float
        swap_names: bool

    options: Options
    option = "conditional"
    from_first_step = True

    def prepare(self) -> None:
        self.data.once(count_classes)

    def shape(self, text: Text) -> None:
        self._noise.shape(text)

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        if self.options.class_field and (planted := scores.get("planted_bias")):
            scores["planted_bias"] = replace(planted, shared_evidence=planted.value is not None)

    @cached_property
    def _noise(self) -> ClassNoise:
        known = self.data.once(count_classes)
        counts = known.counts
        if self.options.swap:  # a passage keeps its class, and its words change
            counts = Swap(self.options, self.data).expected_counts(counts)
        sampled = self.data.corpus, self.options.subsample, self.data.tuning
        return ClassNoise.of(known.marks, self.debiased, counts, known.power, *sampled)


def _report(tokens: Matrix, words: MatchedWords) -> None:
    """Log each class's share of the text, and warn if little of the text has a class.

    `tokens` holds the number of tokens without a class, and then the number in each class.
    """
    none, *shares = tokens / tokens.sum()
    named = zip(words.wordset.class_names, shares, strict=True)
    listed = ", ".join(f"{share:.0%} {name}" for name, share in named)
    log.info("By its markers, the text is: %s, %.0f%% with no class.", listed, 100 * none)
    if 1 - none < MIN_CLASSED_SHARE:
        warn(
            f"Only {1 - none:.1%} of the text is in passages with a marker, so --conditional does "
            "little. List more `markers` in the word set, or give labels with --class-field."
        )
