"""Checking a corpus against a word set and the plans, for the commands and `Word2Vec` alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from softdebias.attribute.fit import require_fit, require_language
from softdebias.attribute.matching import MatchedWords, match_words, require_words
from softdebias.attribute.wordset import WordSet
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.methods.training.agreement import require_agreement
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.fit import levers_of
from softdebias.methods.training.plan import Plan
from softdebias.methods.training.reference import load_reference
from softdebias.metrics.planted.planting import plant
from softdebias.metrics.planted.spellings import Planting
from softdebias.results import Score, undefined
from softdebias.skipgram.device import free_memory
from softdebias.skipgram.loop import Start
from softdebias.skipgram.sampling import Tuning
from softdebias.words.vocabulary import Vocabulary

# Tables of vocabulary x dimension in memory at once: for one training, and for scoring.
TABLES_A_TRAINING = 4
TABLES_AT_PEAK = 6
BYTES_A_CLASS = 40  # for each word, in the counts and ratios of conditional negatives


@dataclass(frozen=True)
class TrainingText:
    """A corpus, with what its checks and their messages must know of it."""

    corpus: Corpus
    name: str
    way_forward: str  # the advice in a refusal of a text that gives no direction
    is_new: bool  # False if an earlier training has accepted the text and has its direction
    pretrained: tuple[str, Vocabulary] | None = None  # the vectors that bring the direction along
    start: Start | None = None
    tuning: Tuning = field(default_factory=Tuning)


def training_data(
    text: TrainingText,
    wordset: WordSet,
    plans: Sequence[Plan],
    device: torch.device,
    plants: bool = False,
) -> tuple[TrainingData, Score | None]:
    """Refuse what these plans cannot train, and return what they share.

    If `plants` asks for the planted-bias test and there can be none, the score says why.
    """
    corpus = text.corpus
    config = plans[0].base
    words = _checked_words(text, wordset, plans)
    k = max(words.require_k(plan.config.k, plan.config.dim) for plan in plans)
    dim = max(plan.config.dim for plan in plans)
    is_conditional = any(plan.config.conditional for plan in plans)
    classes = (len(corpus.facts.classes) or words.class_count) * is_conditional
    _require_memory(len(corpus.vocabulary), dim, torch.device("cpu"), TABLES_AT_PEAK, classes)
    _require_memory(len(corpus.vocabulary), dim, device, TABLES_A_TRAINING)
    reference = None
    if config.reference:
        reference = load_reference(config.reference, words, k, dim, config.encoding)
    planted: Planting | Score | None = None
    if plants and text.start:
        planted = undefined("planted spellings would not show the bias that --init brings along")
    elif plants:
        planted = plant(corpus, words, config.subsample)
    planting = planted if isinstance(planted, Planting) else None
    data = TrainingData(corpus, words, device, text.start, reference, planting, text.tuning)
    for plan in plans:
        for lever in levers_of(data, plan).values():
            lever.prepare()
    return data, planted if isinstance(planted, Score) else None


def _checked_words(text: TrainingText, wordset: WordSet, plans: Sequence[Plan]) -> MatchedWords:
    """Match the word set, and refuse a new text that would give a wrong direction."""
    vocabulary = text.corpus.vocabulary
    if not any(plan.needs_pairs for plan in plans):
        return match_words(wordset, vocabulary)
    is_checked = text.is_new and any(plan.uses_direction for plan in plans)
    if is_checked:  # first, since pretrained vectors are no way forward for the wrong language
        require_language(wordset, vocabulary, text.name)
    mend = "Use other vectors" if text.start else text.way_forward
    words = require_words(wordset, vocabulary, text.name, mend, must_fit=False)
    if is_checked:
        if not (text.pretrained or plans[0].base.reference):
            require_agreement(text.corpus, words, text.name, f"{mend}.")
        # A corpus on a narrow subject may lack the pairs that its pretrained vectors have.
        name, with_pairs = text.pretrained or (text.name, vocabulary)
        require_fit(wordset, with_pairs, name)
    return words


def _require_memory(
    rows: int, dim: int, device: torch.device, tables: int, classes: int = 0
) -> None:
    needed = rows * (4 * dim * tables + BYTES_A_CLASS * classes)
    free = free_memory(device)
    if needed > free:
        raise InputError(
            f"--dim {dim}",
            f"{rows:,} words need {needed / 1e9:.1f} GB of {device.type} memory, and "
            f"{free / 1e9:.1f} GB are free. Lower --dim, or raise --min-count.",
        )
