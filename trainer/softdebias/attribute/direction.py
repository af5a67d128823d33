"""The one estimate of the bias subspace, for the penalty, the edits and the scores.

It reads only the vectors of exempt words. So it is the same in any row order, with or without
counts, and after an edit that moves only the debiased words.
"""

from collections.abc import Callable

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import (
    Matrix,
    Subspace,
    class_leads,
    fit_subspace,
    group_deviations,
    overlap,
    typical_word,
    unit,
)
from softdebias.notices import warn
from softdebias.words.vocabulary import Rows

# Over these ranges, the groups' weights move from their reliability to equal weights. AGREEMENT is
# the cosine between the two weightings' subspaces, and SHARE the variance that equal ones explain.
AGREEMENT = (0.85, 0.91)
SHARE = (0.32, 0.42)
# he/she and his/her are far more frequent than their vectors show.
PRONOUN_FACTOR = 2

ReadRows = Callable[[Rows], Matrix]  # gives the vectors of those rows, in the rows' shape


def bias_subspace(vectors: Matrix, words: MatchedWords) -> Subspace:
    """Fit the principal components of the groups' differences, weighted by `group_weights`."""
    return subspace_from(vectors.__getitem__, words)


def subspace_from(read: ReadRows, words: MatchedWords) -> Subspace:
    """Fit the bias subspace of a table that is costly to read whole, such as one on a GPU."""
    return fit_subspace(read(words.direction_groups), group_weights(read, words))


def published_subspace(read: ReadRows, words: MatchedWords) -> Subspace:
    """Fit the subspace of Bolukbasi et al. (2016), where all definitional groups count alike."""
    return fit_subspace(read(words.direction_groups[: len(words.definitional)]))


def group_weights(read: ReadRows, words: MatchedWords) -> Matrix:
    """Return a weight for each of `words.direction_groups`.

    The definitional groups count alike, as published, unless the rare ones are mostly noise. Then
    each counts by its reliability. The change is gradual, since a tracked direction must not jump.
    """
    groups = read(words.direction_groups)
    count = len(words.definitional)
    equal = (np.arange(len(groups)) < count) / count
    reliable = _reliability(groups, typical_word(read(words.exempt)))
    if not reliable[:count].any():
        return equal
    if len(groups) > count:  # the word set has pronouns, which are its first group and the last
        reliable[[0, -1]] *= PRONOUN_FACTOR
    reliable /= reliable.sum()
    published = fit_subspace(groups[:count])
    weighted = fit_subspace(groups, reliable)
    agreement = overlap(published.top(words.direction_count), weighted.top(words.direction_count))
    share = published.explained_variance[: words.direction_count].sum()
    trust = min(np.interp(agreement, AGREEMENT, (0, 1)), np.interp(share, SHARE, (0, 1)))
    weights: Matrix = trust * equal + (1 - trust) * reliable
    return weights


def distinctness(vectors: Matrix, typical: Matrix) -> Matrix:
    """Measure how far training has taken each vector from the typical word, from 0 to 1.

    It stands in for frequency, since the vectors of rare words stay close to the typical word.
    """
    squared_sines: Matrix = (1 - (unit(vectors) @ typical) ** 2).clip(min=0)
    return squared_sines**2


def _reliability(groups: Matrix, typical: Matrix) -> Matrix:
    """Score each group: high if its words are distinct and differ as other such groups do.

    Likeness alone would not do: on little text, the rare pairs agree on the direction of frequency.
    """
    deviations = group_deviations(groups)
    count, size, dim = deviations.shape
    members = deviations.reshape(-1, dim)
    products = np.square(members @ members.T).reshape(count, size, count, size).sum(axis=(1, 3))
    sizes = np.sqrt(products.diagonal()).clip(min=1e-30)
    likeness = products / np.outer(sizes, sizes)  # for pairs, the differences' squared cosine
    np.fill_diagonal(likeness, 0)
    distinct = distinctness(groups, typical).min(axis=1)
    reliability: Matrix = distinct * (likeness**2 @ distinct)
    return reliability


def group_leads(vectors: Matrix, groups: Rows, class_directions: Matrix) -> Matrix:
    """Return each group's smallest lead of a member towards its own class, as a cosine.

    Below 0, the group is the wrong way round.
    """
    leads: Matrix = class_leads(unit(group_deviations(vectors[groups])), class_directions).min(1)
    return leads


def warn_of_contradicted_order(
    vectors: Matrix, words: MatchedWords, class_directions: Matrix, groups: Rows, below: float = 0
) -> None:
    """Name the user's groups that a built-in list, or else the vectors, have in another order."""
    for group, lead in zip(groups, group_leads(vectors, groups, class_directions), strict=True):
        sides = words.sides(group)
        if not sides.is_as_listed or (lead < below and not sides.is_known):
            warn(
                f"{words.title(group)} points against the others, so equalizing does not stretch "
                "it. If it is listed the wrong way round, swap its words."
            )
