"""`inspect`: how single words lean, and what lies near them."""

import difflib
from collections.abc import Sequence

import numpy as np

from softdebias.config import Config
from softdebias.errors import InputError, printable
from softdebias.evaluation.direct import leanings_of
from softdebias.evaluation.loading import load_spaces
from softdebias.evaluation.space import Space, nearest
from softdebias.notices import collected_warnings, tell
from softdebias.results import Attribute, InspectedWord, Inspection, Leaning
from softdebias.vectors.reading import VectorSource
from softdebias.words.vocabulary import Rows, fold
from softdebias.wordsets.loading import chosen_wordset

NEIGHBOURS = 5
SUGGESTED_AMONG = 100_000


def inspect(
    source: VectorSource,
    asked: Sequence[str],
    before: VectorSource | None,
    config: Config,
    count: int,
) -> Inspection:
    """With no word, the `count` debiased words that lean most to each class."""
    if count < 1:
        raise InputError("count", f"must be 1 or more, not {count}.")
    with collected_warnings() as warnings:
        space, baseline = load_spaces(source, before, wordset := chosen_wordset(config))
    vocabulary = space.words.vocabulary
    views = [_View(space, baseline if baseline and space.lost_direction_of(baseline) else space)]
    views += [_View(baseline, baseline)] if baseline else []
    found = {word: vocabulary.find(word) for word in asked}
    rows = np.array([row for row in found.values() if row is not None], np.intp)
    if not asked and not len(rows := views[0].most_leaning(count)):
        tell("No debiased word leans at all." + (" These leant most before." if baseline else ""))
        rows = views[-1].most_leaning(count)
    now, *earlier = (view.describe(rows) for view in views)
    return Inspection(
        source=printable(source.name),
        vocabulary_size=len(vocabulary),
        attribute=Attribute.of(wordset),
        words=[
            InspectedWord(
                vocabulary.words[row],
                not space.words.debiased[row],
                now[n],
                earlier[0][n] if earlier else None,
            )
            for n, row in enumerate(rows.tolist())
        ],
        missing={
            printable(word): difflib.get_close_matches(
                fold(word), vocabulary.words[:SUGGESTED_AMONG]
            )
            for word, row in found.items()
            if row is None
        },
        warnings=warnings,
    )


class _View:
    def __init__(self, space: Space, axes: Space) -> None:
        self._space = space
        self._biases, self._classes = leanings_of(space.units, axes)
        self._sizes = np.abs(self._biases)

    def most_leaning(self, count: int) -> Rows:
        order = np.argsort(-self._sizes, kind="stable")
        order = order[self._space.words.debiased[order]]
        classes = range(self._space.words.rank + 1)
        return np.concatenate([order[self._classes[order] == one][:count] for one in classes])

    def describe(self, rows: Rows) -> list[Leaning]:
        words, found = self._space.words, []
        for row, near in zip(rows, nearest(self._space.units, rows, NEIGHBOURS), strict=True):
            leans = rank = None
            if (index := self._classes[row]) >= 0:
                leans = words.wordset.class_names[index]
                rank = 1 + int((self._sizes[self._classes == index] > self._sizes[row]).sum())
            neighbours = [words.vocabulary.words[other] for other in near]
            found.append(Leaning(float(self._biases[row]), leans, rank, neighbours))
        return found
