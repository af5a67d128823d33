"""Blinding: for systems that must not see the attribute at all, not even in "he" and "she"."""

import numpy as np

from softdebias.attribute.counterparts import linked_rows
from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.names import name_differences
from softdebias.geometry import Matrix, directions_beyond, project_out, unit
from softdebias.methods.posthoc.edit import Edit


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    # The whole difference goes, since a classifier would read any part that stayed.
    removed = np.vstack([basis, directions_beyond(basis, name_differences(vectors, words))])
    return Edit(every_row=lambda rows: unit(project_out(unit(rows), removed)), tied=linked_rows)
