"""Hard debiasing (Bolukbasi et al. 2016): neutralize, then equalize."""

import numpy as np
from scipy.linalg import orth

from softdebias.geometry.subspace import Matrix, fit_subspace, project_out, unit
from softdebias.wordsets.matching import MatchedWords

# The vectors of rarer names add more noise than signal.
NAMES_A_CLASS = 60


def hard_debias(vectors: Matrix, words: MatchedWords, k: int, names: bool = False) -> Matrix:
    """With `names`, neutral words also lose the directions between the classes' mean names."""
    basis = fit_subspace(vectors[words.definitional]).top(k)
    debiased = unit(vectors)
    removed = basis
    if names and len(words.names):
        means = debiased[words.names[:NAMES_A_CLASS]].mean(axis=0)
        removed = orth(np.concatenate([basis, means[1:] - means[0]]).T).T
    debiased[words.debiased] = unit(project_out(debiased[words.debiased], removed))
    for group in words.disjoint_groups():
        debiased[group] = _equalize(debiased[group].astype(np.float64), basis)
    return debiased


def _equalize(members: Matrix, basis: Matrix) -> Matrix:
    """Unit vectors that share their part outside the subspace and differ only inside it."""
    mean = members.mean(axis=0)
    shared = project_out(mean, basis)
    inside = unit((members - mean) @ basis.T @ basis)
    return unit(shared + np.sqrt(max(0.0, 1 - float(shared @ shared))) * inside)
