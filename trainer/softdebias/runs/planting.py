"""Choosing the words and the occurrences for the planted-bias test.

A word gets a spelling for each class, which occurs only in that class's passages. It gets as many
placebo spellings, each for one fold of the corpus, which take equally from all classes. An
occurrence lies in one class and one fold, so it serves one spelling of each kind.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from softdebias.corpus.tokens import Corpus
from softdebias.results import Score, undefined
from softdebias.training.riders import Planting
from softdebias.training.sampling import keep_probabilities
from softdebias.training.text import SEGMENT_TOKENS, Passages, Text, whole_corpus
from softdebias.words.vocabulary import Rows
from softdebias.wordsets.matching import MatchedWords

WORDS, MIN_WORDS = 400, 30
MIN_OCCURRENCES, MAX_OCCURRENCES = 40, 250  # of one spelling
MAX_CLASSES = 4
NEIGHBOURS = (-2, -1, 1, 2)  # the passages whose markers give a passage its class
MIN_MARKERS = 3
# Two classes seldom share a stretch of text and its topic, so two placebos must not either.
STRETCH_PASSAGES = 100
_FOLDS = 12  # they can be joined into 2, 3 or 4
_CANDIDATES = 20_000

Evidence = Callable[[Text, Passages], Tensor]  # each token's class, from 1, or 0
Numbers = NDArray[np.int64]


def plant(corpus: Corpus, words: MatchedWords, subsample: float) -> Planting | Score:
    """The same planting for every seed and variant, or the reason that there is none."""
    pool = candidates(corpus, words, subsample)
    if corpus.labels is not None:
        return plant_by(corpus, pool, _labels, len(corpus.facts.classes), "the documents' labels")
    marks = words.marks(words.wordset.markers or words.wordset.group_members)
    evidence = neighbours_evidence(marks, words.rank + 1)
    return plant_by(corpus, pool, evidence, words.rank + 1, "the neighbouring passages' markers")


def candidates(corpus: Corpus, words: MatchedWords, subsample: float) -> Rows:
    """Debiased words that no list has, and that are too rare to be subsampled."""
    free = words.debiased & (keep_probabilities(corpus.counts, subsample) == 1)
    free &= words.marks(words.wordset.names) == 0
    free[words.neutral] = False
    for test in words.weat:
        for rows in test.sets.values():
            free[rows] = False
    return np.flatnonzero(free & (corpus.counts >= 2 * MIN_OCCURRENCES))[:_CANDIDATES]


def neighbours_evidence(
    marks: NDArray[np.int32], classes: int, offsets: tuple[int, ...] = NEIGHBOURS
) -> Evidence:
    """Never a passage's own markers, so that a method has only noisy evidence of the class."""
    reach = max(map(abs, offsets))

    def evidence(text: Text, passages: Passages) -> Tensor:
        own = passages.tally(text.look_up(torch.from_numpy(marks)), classes)
        padded = pad(own, (0, 0, reach, reach))
        around = torch.stack([padded[reach + offset :][: len(own)] for offset in offsets]).sum(0)
        (most, leader), total = around.max(dim=1), around.sum(dim=1)
        return passages.spread((leader + 1) * ((total >= MIN_MARKERS) & (3 * most >= 2 * total)))

    return evidence


def plant_by(
    corpus: Corpus, pool: Rows, evidence: Evidence, classes: int, source: str
) -> Planting | Score:
    counts = np.zeros((len(pool), classes, _FOLDS), np.int64)
    for _, *cell in _occurrences(corpus, pool, evidence):
        np.add.at(counts, tuple(cell), 1)
    largest = np.argsort(-counts.sum(axis=(0, 2)), kind="stable")
    # A rare class would leave too few words, so it is given up for the others' sake.
    for size in range(min(classes, MAX_CLASSES), 1, -1):
        kept = np.sort(largest[:size])
        cells = counts[:, kept].reshape(len(pool), size, _FOLDS // size, size).sum(axis=2)
        usable = np.flatnonzero(cells.min(axis=(1, 2)) * size >= MIN_OCCURRENCES)
        if len(usable) >= MIN_WORDS:
            chosen = np.sort(np.random.default_rng(0).permutation(usable)[:WORDS])
            share = f"the {size} largest of {classes}" if size < classes else f"{size}"
            note = f"{len(chosen)} words, in {share} classes, by {source}"
            return _draw(corpus, pool[chosen], evidence, kept, cells[chosen], note)
    return undefined(
        f"too little text to plant a bias: it needs {MIN_WORDS} words that occur "
        f"{MIN_OCCURRENCES} times in each of two classes, by {source}, and there are {len(usable)}"
    )


def _draw(
    corpus: Corpus, rows: Rows, evidence: Evidence, kept: Rows, cells: Numbers, note: str
) -> Planting:
    """Equally many occurrences from each of a word's cells, which are [word, class, fold]."""
    size, random = len(kept), np.random.default_rng(0)
    wanted = np.minimum(cells.min(axis=(1, 2)), MAX_OCCURRENCES // size)
    # All occurrences are numbered cell by cell, so that only the drawn ones need to be kept.
    firsts = np.cumsum(cells) - cells.ravel()
    drawn = np.concatenate(
        [
            first + random.choice(count, wanted[cell // size**2], replace=False)
            for cell, (first, count) in enumerate(zip(firsts, cells.ravel(), strict=True))
        ]
    )
    positions, riders = [], []
    for position, word, label, fold in _occurrences(corpus, rows, evidence, kept):
        cell = (word * size + label) * size + fold % size
        order, met = np.argsort(cell, kind="stable"), np.bincount(cell, minlength=cells.size)
        numbers = (firsts - np.cumsum(met) + met)[cell[order]] + np.arange(len(cell))
        firsts = firsts + met
        taken = order[np.isin(numbers, drawn)]
        positions.append(position[taken])
        spellings = np.stack([label, size + fold % size], axis=1)
        riders.append(2 * size * word[taken, None] + spellings[taken])
    return Planting(rows, size, np.concatenate(positions), np.concatenate(riders), note)


def _occurrences(
    corpus: Corpus, rows: Rows, evidence: Evidence, kept: Rows | None = None
) -> Iterator[tuple[Numbers, Numbers, Numbers, Numbers]]:
    """Of these words in classed passages: positions, places in `rows`, classes and folds."""
    places = torch.zeros(len(corpus.vocabulary), dtype=torch.int32)
    places[rows] = torch.arange(1, len(rows) + 1, dtype=torch.int32)
    passages_before = 0
    for first_segment, text in whole_corpus(corpus):
        passages = Passages(text)
        words, labels = text.look_up(places).numpy() - 1, evidence(text, passages).numpy() - 1
        found = np.flatnonzero((words >= 0) & (labels >= 0))
        if kept is not None:
            found = found[np.isin(labels[found], kept)]
        classes = labels[found] if kept is None else np.searchsorted(kept, labels[found])
        stretches = (passages_before + torch.arange(passages.count)) // STRETCH_PASSAGES
        folds = passages.spread(stretches % _FOLDS).numpy()[found]
        passages_before += passages.count
        positions = first_segment * SEGMENT_TOKENS + found - found // (SEGMENT_TOKENS + 1)
        yield positions, words[found].astype(np.int64), classes.astype(np.int64), folds


def _labels(text: Text, passages: Passages) -> Tensor:
    assert text.labels is not None
    return text.labels
