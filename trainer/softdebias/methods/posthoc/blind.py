"""Blinding: for systems that must not see the attribute at all, not even in "he" and "she"."""

from softdebias.attribute.counterparts import linked_rows
from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, project_out, unit
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.posthoc.hard import with_names


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    removed = with_names(basis, vectors, words)
    return Edit(every_row=lambda rows: unit(project_out(unit(rows), removed)), tied=linked_rows)
