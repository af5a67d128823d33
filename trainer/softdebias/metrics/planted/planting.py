"""Choosing the words and the occurrences for the planted-bias test.

A word gets a spelling for each class, which occurs only in that class's passages. It gets as many
placebo spellings, which take equally from all classes (see `placebos`). Each drawn occurrence
serves one spelling of each kind.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from softdebias.attribute.matching import MatchedWords
from softdebias.corpus.tokens import Corpus
from softdebias.metrics.planted.placebos import Numbers, placebos
from softdebias.metrics.planted.spellings import Planting
from softdebias.results import Score, undefined
from softdebias.skipgram.sampling import keep_probabilities
from softdebias.skipgram.text import SEGMENT_TOKENS, Passages, Text, whole_corpus
from softdebias.words.vocabulary import Rows

WORDS = 800
MIN_WORDS = 30
MIN_OCCURRENCES = 40  # of one spelling
MAX_OCCURRENCES = 250  # of one spelling
MAX_CLASSES = 4
NEIGHBOURS = (-2, -1, 1, 2)  # the passages whose markers give a passage its class
MIN_MARKERS = 3
_CANDIDATES = 20_000

ClassesOf = Callable[[Text, Passages], Tensor]  # gives each token's class, from 1, or 0 for none


@dataclass(frozen=True)
class Classing:
    """A way to give each token of the corpus a class."""

    classes_of: ClassesOf
    classes: int
    source: str  # where the classes come from, in words for the report


def plant(corpus: Corpus, words: MatchedWords, subsample: float) -> Planting | Score:
    """Choose the planting, which every seed and variant shares, or say why there is none."""
    if corpus.labels is not None:
        classing = Classing(_labels, len(corpus.facts.classes), "the documents' labels")
    else:
        marks = words.marks(words.wordset.markers or words.wordset.group_members)
        classes_of = classes_by_neighbours(marks, words.class_count)
        classing = Classing(classes_of, words.class_count, "the neighbouring passages' markers")
    return plant_by(corpus, candidates(corpus, words, subsample), classing)


def candidates(corpus: Corpus, words: MatchedWords, subsample: float) -> Rows:
    """Return the debiased words that no list has, and that are too rare to be subsampled."""
    free = words.debiased & (keep_probabilities(corpus.counts, subsample) == 1)
    free &= words.marks(words.wordset.names) == 0
    free[words.neutral] = False
    for test in words.weat:
        for rows in test.sets.values():
            free[rows] = False
    return np.flatnonzero(free & (corpus.counts >= 2 * MIN_OCCURRENCES))[:_CANDIDATES]


def classes_by_neighbours(
    marks: NDArray[np.int32], classes: int, offsets: tuple[int, ...] = NEIGHBOURS
) -> ClassesOf:
    """Return a function that classes each passage by the markers of the passages around it.

    A passage's own markers never count, so that a method has only noisy evidence of the class.
    """
    reach = max(map(abs, offsets))

    def classes_of(text: Text, passages: Passages) -> Tensor:
        own = passages.tally(text.look_up(torch.from_numpy(marks)), classes)  # [passage, class]
        padded = pad(own, (0, 0, reach, reach))
        around = torch.stack([padded[reach + offset :][: len(own)] for offset in offsets]).sum(0)
        (most, leader) = around.max(dim=1)
        total = around.sum(dim=1)
        return passages.spread((leader + 1) * ((total >= MIN_MARKERS) & (3 * most >= 2 * total)))

    return classes_of


class _Found(NamedTuple):
    """Occurrences of words, in the corpus's order, with an entry for each in every array."""

    positions: Numbers
    words: Numbers  # indices into the rows that were looked for
    classes: Numbers
    passages: Numbers
    runs: Numbers  # the position at which the occurrence's run of one class starts


def plant_by(corpus: Corpus, pool: Rows, classing: Classing) -> Planting | Score:
    """Plant spellings of words from `pool` by these classes, or say why that is impossible."""
    counts = np.zeros((len(pool), classing.classes), np.int64)  # [word, class]
    for found in _occurrences(corpus, pool, classing):
        np.add.at(counts, (found.words, found.classes), 1)
    largest = np.argsort(-counts.sum(axis=0), kind="stable")
    # A rare class would leave too few words, so it is given up for the others' sake.
    for size in range(min(classing.classes, MAX_CLASSES), 1, -1):
        kept = np.sort(largest[:size])  # the classes to plant in
        cells = counts[:, kept]  # [word, kept class]
        usable = np.flatnonzero(cells.min(axis=1) >= MIN_OCCURRENCES)
        if len(usable) < MIN_WORDS:
            continue
        chosen = np.sort(np.random.default_rng(0).permutation(usable)[:WORDS])
        drawn = _draw(corpus, pool[chosen], classing, kept, cells[chosen])
        placebo = _placebos(drawn, size)
        taken = placebo >= 0  # [drawn occurrence]
        usable, words = np.unique(drawn.words[taken], return_inverse=True)
        if len(usable) < MIN_WORDS:
            continue
        within_word = np.stack([drawn.classes[taken], size + placebo[taken]], axis=1)
        spellings = 2 * size * words[:, None] + within_word  # [occurrence, kind]
        share = f"the {size} largest of {classing.classes}" if size < classing.classes else size
        note = f"{len(usable)} words, in {share} classes, by {classing.source}"
        return Planting(pool[chosen[usable]], size, drawn.positions[taken], spellings, note)
    return undefined(
        f"too little text to plant a bias: it needs {MIN_WORDS} words that occur {MIN_OCCURRENCES} "
        f"times in each of two classes, by {classing.source}, and there are {len(usable)}"
    )


def _placebos(drawn: _Found, size: int) -> Numbers:
    """Return each drawn occurrence's placebo, or -1 if it is left out.

    A word that keeps too few occurrences is left out whole.
    """
    placebo = np.full(len(drawn.words), -1)
    for word in np.unique(drawn.words):
        own = np.flatnonzero(drawn.words == word)
        found = placebos(drawn.classes[own], drawn.passages[own], drawn.runs[own], size)
        if (found == 0).sum() >= MIN_OCCURRENCES:
            placebo[own] = found
    return placebo


def _draw(corpus: Corpus, rows: Rows, classing: Classing, kept: Rows, cells: Numbers) -> _Found:
    """Draw equally many of a word's occurrences from each class. `cells` has their counts."""
    size = cells.shape[1]
    random = np.random.default_rng(0)
    wanted = np.minimum(cells.min(axis=1), MAX_OCCURRENCES)  # [word]
    # All occurrences are numbered cell by cell, so that only the drawn ones need to be kept.
    firsts = np.cumsum(cells) - cells.ravel()  # [cell]: the number of its next occurrence
    drawn = np.concatenate(
        [
            first + random.choice(count, wanted[cell // size], replace=False)
            for cell, (first, count) in enumerate(zip(firsts, cells.ravel(), strict=True))
        ]
    )
    parts = []
    for found in _occurrences(corpus, rows, classing, kept):
        cell = found.words * size + found.classes
        order = np.argsort(cell, kind="stable")
        met = np.bincount(cell, minlength=cells.size)
        numbers = (firsts - np.cumsum(met) + met)[cell[order]] + np.arange(len(cell))
        firsts = firsts + met
        taken = np.sort(order[np.isin(numbers, drawn)])
        parts.append([column[taken] for column in found])
    return _Found(*np.concatenate(parts, axis=1))


def _occurrences(
    corpus: Corpus, rows: Rows, classing: Classing, kept: Rows | None = None
) -> Iterator[_Found]:
    """Yield the occurrences of these words in passages that have a class, part by part."""
    places = torch.zeros(len(corpus.vocabulary), dtype=torch.int32)
    places[rows] = torch.arange(1, len(rows) + 1, dtype=torch.int32)
    # Long runs are cut, since a text that is sorted by class would have only one for each class.
    longest_run = len(corpus.tokens) // (4 * classing.classes) + 1
    passages_before = 0
    last_class = -1
    last_change = 0
    for first_segment, text in whole_corpus(corpus):
        passages = Passages(text)
        labels = classing.classes_of(text, passages).numpy() - 1
        classed = np.flatnonzero(labels >= 0 if kept is None else np.isin(labels, kept))
        # Each segment has a boundary added, which the corpus lacks.
        positions = first_segment * SEGMENT_TOKENS + classed - classed // (SEGMENT_TOKENS + 1)
        classes = labels[classed] if kept is None else np.searchsorted(kept, labels[classed])
        changes = np.where(np.diff(classes, prepend=last_class) != 0, positions, last_change)
        runs = np.maximum.accumulate(changes)
        if len(classed):
            last_class = classes[-1]
            last_change = runs[-1]
        runs += (positions - runs) // longest_run * longest_run
        words = text.look_up(places).numpy()[classed] - 1
        numbers = passages_before + passages.spread(torch.arange(passages.count)).numpy()[classed]
        passages_before += passages.count
        columns = positions, words, classes, numbers, runs
        yield _Found(*(column[words >= 0].astype(np.int64) for column in columns))


def _labels(text: Text, passages: Passages) -> Tensor:
    """Return the classes that the corpus's own labels give."""
    assert text.labels is not None
    return text.labels
