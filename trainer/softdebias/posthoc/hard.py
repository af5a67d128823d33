"""Hard debiasing (Bolukbasi et al. 2016): neutralize, then equalize."""

import numpy as np
from scipy.linalg import orth

from softdebias.geometry.subspace import Matrix, project_out, unit
from softdebias.notices import warn
from softdebias.posthoc.edit import Edit
from softdebias.wordsets.direction import bias_subspace
from softdebias.wordsets.matching import MatchedWords

# The vectors of rarer names add more noise than signal.
NAMES_A_CLASS = 60
RELIABLE_NAMES = 20


def fit(vectors: Matrix, words: MatchedWords, k: int | None, names: bool = False) -> Edit:
    """With `names`, debiased words also lose the directions between the classes' mean names."""
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    removed = with_names(basis, vectors, words) if names else basis
    return Edit(
        debiased_rows=lambda rows: unit(project_out(rows, removed)),
        each_group=lambda members: _equalize(members.astype(np.float64), basis),
    )


def with_names(basis: Matrix, vectors: Matrix, words: MatchedWords) -> Matrix:
    """The basis, widened by the directions between the classes' mean first names."""
    warn_of_few_names(words)
    if not len(words.names):
        return basis
    means = unit(vectors[words.names[:NAMES_A_CLASS]]).mean(axis=0)
    widened: Matrix = orth(np.concatenate([basis, means[1:] - means[0]]).T).T
    return widened


def warn_of_few_names(words: MatchedWords) -> None:
    if not words.wordset.names:
        warn("The word set has no `names`, so only the pairs' direction is removed.")
    elif len(words.names) < min(RELIABLE_NAMES, min(map(len, words.wordset.names), default=0)):
        warn(
            f"Only {len(words.names)} first names of each class are in the vocabulary, too few "
            "for a reliable names direction. List others under `names`, or go without it."
        )


def _equalize(members: Matrix, basis: Matrix) -> Matrix:
    """Unit vectors that share their part outside the subspace and differ only inside it."""
    mean = members.mean(axis=0)
    shared = project_out(mean, basis)
    inside = unit((members - mean) @ basis.T @ basis)
    return unit(shared + np.sqrt(max(0.0, 1 - float(shared @ shared))) * inside)
