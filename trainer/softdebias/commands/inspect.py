"""`inspect`: how single words lean, and what lies near them."""

import difflib
from collections.abc import Sequence

import numpy as np

from softdebias.config import Config
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.chosen import chosen_wordset
from softdebias.metrics.direct import leanings_of, seems_debiased
from softdebias.metrics.loading import load_spaces
from softdebias.metrics.space import Space, nearest
from softdebias.notices import collected_warnings, tell
from softdebias.results import AttributeNames, InspectedWord, Inspection, Leaning
from softdebias.words.vocabulary import fold

NEIGHBOURS = 5
SUGGESTED_AMONG = 100_000


def inspect(
    source: VectorSource,
    asked: Sequence[str],
    before: VectorSource | None,
    config: Config,
    count: int,
) -> Inspection:
    """Return how each asked word leans and its nearest neighbours, also in `before` if given.

    If no word is asked, take the `count` debiased words that lean most to each class.
    """
    if count < 1:
        raise InputError("count", f"must be 1 or more, not {count}.")
    with collected_warnings() as warnings:
        space, baseline = load_spaces(source, before, wordset := chosen_wordset(config), asked)
    vocabulary = space.words.vocabulary
    now = _View(space, space.axes(baseline))
    earlier = _View(baseline, baseline) if baseline else None
    found = {word: vocabulary.find(word) for word in asked}
    words = [vocabulary.words[row] for row in found.values() if row is not None]
    if not asked and not (words := now.most_leaning(count)):
        tell("No debiased word leans at all." + (" These leant most before." if earlier else ""))
        words = earlier.most_leaning(count) if earlier else []
    return Inspection(
        source=printable(source.name),
        vocabulary_size=len(vocabulary),
        attribute=AttributeNames.of(wordset),
        words=[
            InspectedWord(
                word, not space.words.debiased[row], leaning, earlier.of(word) if earlier else None
            )
            for word in words
            if (row := vocabulary.find(word)) is not None and (leaning := now.of(word))
        ],
        missing={
            printable(word): difflib.get_close_matches(
                fold(word), vocabulary.words[:SUGGESTED_AMONG]
            )
            for word, row in found.items()
            if row is None
        },
        seems_debiased=seems_debiased(space, space.axes(baseline)),
        warnings=warnings,
    )


class _View:
    def __init__(self, space: Space, axes: Space) -> None:
        self._space = space
        self._biases, self._classes = leanings_of(space.units, axes)
        self._sizes = np.abs(self._biases)

    def most_leaning(self, count: int) -> list[str]:
        words = self._space.words
        order = np.argsort(-self._sizes, kind="stable")
        order = order[words.debiased[order]]
        by_class = (order[self._classes[order] == one][:count] for one in range(words.class_count))
        return [words.vocabulary.words[row] for rows in by_class for row in rows]

    def of(self, word: str) -> Leaning | None:
        words = self._space.words
        if (row := words.vocabulary.find(word)) is None:
            return None
        leans = rank = None
        if (index := self._classes[row]) >= 0:
            leans = words.wordset.class_names[index]
            rank = 1 + int((self._sizes[self._classes == index] > self._sizes[row]).sum())
        (near,) = nearest(self._space.units, np.array([row]), NEIGHBOURS)
        neighbours = [words.vocabulary.words[other] for other in near]
        return Leaning(float(self._biases[row]), leans, rank, neighbours)
