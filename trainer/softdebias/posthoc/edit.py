"""What fitting a post-hoc method gives."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from softdebias.errors import InputError
from softdebias.geometry.subspace import Matrix, unit
from softdebias.posthoc import METHODS
from softdebias.words.vocabulary import Rows
from softdebias.wordsets.matching import MatchedWords
from softdebias.wordsets.sides import Sides

MIN_FITTING_WORDS = 30
Map = Callable[[Matrix], Matrix]


@dataclass(frozen=True)
class Edit:
    """Fixed maps, applied in this order. They also fit rows that the method never saw."""

    every_row: Map = unit  # gives a new array
    debiased_rows: Map | None = None
    each_group: Callable[[Matrix, Sides], Matrix] | None = None  # its members in class order
    # The rows that are to share one vector, whatever else was done to them.
    tied: Callable[[MatchedWords], list[Rows]] | None = None
    last: Callable[[Matrix, MatchedWords], None] | None = None  # changes the table in place

    def apply(
        self, vectors: Matrix, words: MatchedWords | None = None, keep_lengths: bool = False
    ) -> Matrix:
        """Without `words`, each row is treated as a word to debias."""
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
        for group in self.tied(words) if self.tied and words else ():
            edited[group] = unit(edited[group].mean(axis=0))
            if lengths is not None:
                lengths[group] = lengths[group].mean()
        if self.last and words:
            self.last(edited, words)
        return edited if lengths is None else unit(edited) * lengths


def fit_method(
    name: str, vectors: Matrix, words: MatchedWords, k: int | None = None, names: bool = False
) -> Edit:
    if METHODS[name].learns and words.debiased.sum() < MIN_FITTING_WORDS:
        problem = f"this learns from the words to debias, and needs {MIN_FITTING_WORDS} of them"
        raise InputError(name, f"{problem}. Use more of the vectors, or the method hard.")
    fit: Callable[..., Edit] = import_module(f"softdebias.posthoc.{METHODS[name].module}").fit
    return fit(vectors, words, k, names=True) if names else fit(vectors, words, k)
