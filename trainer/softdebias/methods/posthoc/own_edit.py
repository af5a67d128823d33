"""A user's function as a post-hoc method."""

from dataclasses import replace

import numpy as np

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.errors import FunctionError
from softdebias.geometry import Matrix
from softdebias.methods.own import Attribute, Function, attribute_of, blamed_on
from softdebias.methods.posthoc.edit import Edit
from softdebias.words.vocabulary import Rows


def fit(name: str, function: Function, vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Wrap the user's `function` as an edit of the whole table, and check what it returns."""
    direction = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))

    def whole_table(table: Matrix, its_words: MatchedWords) -> Matrix:
        attribute, order = _mixed(
            attribute_of(its_words, direction, len(table)), len(its_words.vocabulary)
        )
        with blamed_on(name):
            result = function(table[order], attribute)
            edited = np.asarray(result, np.float32)
        if edited.shape != table.shape:
            problem = f"your function gave the shape {edited.shape}, and must give {table.shape}."
            raise FunctionError(name, problem)
        if not np.isfinite(edited).all():
            raise FunctionError(name, "your function gave NaN or infinity.")
        if not edited.any():
            raise FunctionError(name, "your function gave only zeros.")
        return edited[np.argsort(order)]

    return Edit(whole_table=whole_table)


def _mixed(attribute: Attribute, word_count: int) -> tuple[Attribute, Rows]:
    """Scatter the planted spellings among the real words, so that position does not reveal them.

    Return the reordered attribute, and the old row of each new row.
    """
    planted = np.arange(word_count, len(attribute.vocabulary))
    places = np.random.default_rng(0).integers(word_count, size=len(planted))
    order = np.insert(np.arange(word_count), places, planted)
    new_rows = np.argsort(order)
    words = tuple(attribute.vocabulary[row] for row in order)
    rows = {"pairs": new_rows[attribute.pairs], "names": new_rows[attribute.names]}
    return replace(attribute, debiased=attribute.debiased[order], vocabulary=words, **rows), order
