"""Hard debiasing (Bolukbasi et al. 2016): neutralize, then equalize."""

from functools import partial

import numpy as np
from scipy.linalg import orth

from softdebias.attribute.direction import bias_subspace, warn_of_contradicted_order
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.sides import Sides
from softdebias.geometry import Matrix, class_leads, project_out, unit
from softdebias.methods.posthoc.edit import Edit
from softdebias.notices import warn

# The vectors of rarer names add more noise than signal.
NAMES_A_CLASS = 60
RELIABLE_NAMES = 20
# In a subspace of several directions, a member can lie so near a border that it has no side.
CLEAR_LEAD = 0.25


def fit(vectors: Matrix, words: MatchedWords, k: int | None, names: bool = False) -> Edit:
    """With `names`, debiased words also lose the directions between the classes' mean names."""
    subspace = bias_subspace(vectors, words)
    basis = subspace.top(words.require_k(k, vectors.shape[1]))
    warn_of_contradicted_order(vectors, words, subspace.class_directions, words.disjoint_groups())
    removed = with_names(basis, vectors, words) if names else basis
    return Edit(
        debiased_rows=lambda rows: unit(project_out(rows, removed)),
        each_group=partial(_equalize, basis, subspace.class_directions),
    )


def with_names(basis: Matrix, vectors: Matrix, words: MatchedWords) -> Matrix:
    """The basis, widened by the directions between the classes' mean first names."""
    warn_of_few_names(words)
    if not len(words.names):
        return basis
    names = words.names if words.vocabulary.is_unranked else words.names[:NAMES_A_CLASS]
    means = unit(vectors[names]).mean(axis=0)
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


def _equalize(basis: Matrix, class_directions: Matrix, members: Matrix, sides: Sides) -> Matrix:
    """Unit vectors that share their part outside the subspace and differ only inside it.

    The published step keeps the sign of the members' difference, however faint, and stretches it.
    Here a known group takes its classes' sides, and a group whose order is in doubt gets no longer.
    """
    mean = members.mean(axis=0, dtype=np.float64)
    shared = project_out(mean, basis)
    inside = (members - mean) @ basis.T @ basis
    reach = np.sqrt(max(0.0, 1 - float(shared @ shared)))
    lead = class_leads(unit(inside), class_directions).min()
    if not (sides.is_as_listed and (sides.is_known or lead > 0)):
        reach = np.linalg.norm(inside, axis=1).min()
        shared = unit(shared) * np.sqrt(max(0.0, 1 - reach**2))
    if sides.is_known and lead < CLEAR_LEAD:
        inside = class_directions
    return unit(shared + reach * unit(inside))
