"""What fitting a post-hoc method gives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.sides import Sides
from softdebias.geometry import Matrix, unit
from softdebias.words.vocabulary import Rows

Map = Callable[[Matrix], Matrix]


@dataclass(frozen=True)
class Edit:
    """Fixed maps, applied in this order. They also fit rows that the method never saw."""

    every_row: Map = unit  # gives a new array
    debiased_rows: Map | None = None
    each_group: Callable[[Matrix, Sides], Matrix] | None = None  # its members in class order
    # From the table so far: the groups of rows that are to share one vector.
    tied: Callable[[Matrix, MatchedWords], list[Rows]] | None = None
    whole_table: Callable[[Matrix, MatchedWords], Matrix] | None = None  # in place of all others

    def apply(
        self, vectors: Matrix, words: MatchedWords | None = None, keep_lengths: bool = False
    ) -> Matrix:
        """Rows beyond the vocabulary of `words`, or all without it, are words to debias."""
        if self.whole_table and words:
            return self.whole_table(vectors, words)
        if words and len(vectors) > (count := len(words.vocabulary)):
            known = self.apply(vectors[:count], words, keep_lengths)
            return np.concatenate([known, self.apply(vectors[count:], None, keep_lengths)])
        edited = self.every_row(vectors)
        if self.debiased_rows:
            debiased = words.debiased if words else slice(None)
            edited[debiased] = self.debiased_rows(edited[debiased])
        if self.each_group and words:
            for group in words.groups_in_every_case():
                sides = words.sides(group)
                rows = group[np.argsort(sides.classes)]
                edited[rows] = self.each_group(edited[rows], sides)
        lengths = np.hypot.reduce(vectors, axis=1, keepdims=True) if keep_lengths else None
        for group in self.tied(edited, words) if self.tied and words else ():
            edited[group] = unit(edited[group].mean(axis=0))
            if lengths is not None:
                lengths[group] = lengths[group].mean()
        return edited if lengths is None else unit(edited) * lengths
