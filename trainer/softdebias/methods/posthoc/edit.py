"""The `Edit`, which is the result of fitting any post-hoc method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.sides import Sides
from softdebias.geometry import Matrix, lengths_of, unit
from softdebias.words.vocabulary import Rows

Map = Callable[[Matrix], Matrix]


@dataclass(frozen=True)
class Edit:
    """A fitted post-hoc method, held as fixed maps that are applied in turn.

    `every_row` maps all rows, by default to unit length. `debiased_rows` then maps the words to
    debias, `each_group` maps each pair, and `tied` names the rows that are to share a vector.
    `whole_table` replaces all of these, and the lengths of its rows are not restored. The other
    maps also work on rows that the method was not fitted on.
    """

    every_row: Map = unit  # must return a new array
    debiased_rows: Map | None = None
    each_group: Callable[[Matrix, Sides], Matrix] | None = None  # gets members in class order
    # Gets the table as edited so far, and returns the groups of rows that are to share one vector.
    tied: Callable[[Matrix, MatchedWords], list[Rows]] | None = None
    whole_table: Callable[[Matrix, MatchedWords], Matrix] | None = None  # replaces all other maps

    def apply(
        self, vectors: Matrix, words: MatchedWords | None = None, keep_lengths: bool = False
    ) -> Matrix:
        """Return an edited copy of `vectors`.

        Rows beyond the vocabulary of `words` count as words to debias. Without `words`, all rows
        do.
        """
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
        lengths = lengths_of(vectors)[:, None] if keep_lengths else None
        for group in self.tied(edited, words) if self.tied and words else ():
            edited[group] = unit(edited[group].mean(axis=0))
            if lengths is not None:
                lengths[group] = lengths[group].mean()
        return edited if lengths is None else unit(edited) * lengths
