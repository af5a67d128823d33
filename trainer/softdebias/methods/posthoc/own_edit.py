"""A user's function as a post-hoc method."""

import numpy as np

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.errors import FunctionError
from softdebias.geometry import Matrix
from softdebias.methods.own import Function, attribute_of, blamed_on
from softdebias.methods.posthoc.edit import Edit


def fit(name: str, function: Function, vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    direction = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))

    def whole_table(table: Matrix, its_words: MatchedWords) -> Matrix:
        with blamed_on(name):
            result = function(table.copy(), attribute_of(its_words, direction, len(table)))
            edited = np.asarray(result, np.float32)
        if edited.shape != table.shape:
            problem = f"your function gave the shape {edited.shape}, and must give {table.shape}."
            raise FunctionError(name, problem)
        if not np.isfinite(edited).all():
            raise FunctionError(name, "your function gave NaN or infinity.")
        if not edited.any():
            raise FunctionError(name, "your function gave only zeros.")
        return edited

    return Edit(whole_table=whole_table)
