"""Hard debiasing (Bolukbasi et al. 2016): neutralize, then equalize."""

from functools import partial

import numpy as np

from softdebias.attribute.direction import bias_subspace, warn_of_contradicted_order
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.names import name_directions
from softdebias.attribute.sides import Sides
from softdebias.geometry import Matrix, class_leads, project_out, unit
from softdebias.methods.posthoc.edit import Edit

# In a subspace of several directions, a member can lie so near a border that it has no side.
CLEAR_LEAD = 0.25


def fit(vectors: Matrix, words: MatchedWords, k: int | None, names: bool = False) -> Edit:
    """Fit an edit that projects `k` directions out of the debiased words and equalizes the pairs.

    With `names`, debiased words also lose the directions between the classes' mean names.
    """
    subspace = bias_subspace(vectors, words)
    basis = subspace.top(words.require_k(k, vectors.shape[1]))
    warn_of_contradicted_order(vectors, words, subspace.class_directions, words.disjoint_groups())
    removed = np.vstack([basis, name_directions(vectors, words, basis)]) if names else basis
    return Edit(
        debiased_rows=lambda rows: unit(project_out(rows, removed)),
        each_group=partial(_equalize, basis, subspace.class_directions),
    )


def _equalize(basis: Matrix, class_directions: Matrix, members: Matrix, sides: Sides) -> Matrix:
    """Return unit vectors that share their part outside the subspace and differ only inside it.

    The published step keeps the sign of the members' difference, however faint, and stretches it.
    Here the members of a known group are put on their own classes' sides, and the difference in a
    group whose order is in doubt is not stretched.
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
