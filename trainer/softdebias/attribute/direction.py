"""The one estimate of the bias subspace, for the penalty, the edits and the scores.

It reads only the vectors and their order, so a file gives the same direction wherever it goes.
"""

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import (
    Matrix,
    Subspace,
    class_leads,
    fit_subspace,
    group_deviations,
    overlap,
    unit,
)
from softdebias.notices import warn
from softdebias.words.vocabulary import Rows

# By Zipf's law a count is about 1 / rank. The offset keeps the first pair from deciding alone.
RANK_OFFSET = 300
# From where the groups begin to count alike, and from where they fully do. The first range is of
# the cosine between the two weightings, and the second of the share of the groups' variance.
AGREEMENT = (0.85, 0.92)
SHARE = (0.32, 0.42)
# his/her differ in grammar too, since "her" also answers to "him".
MARKERS_SHARE = 0.5


def bias_subspace(vectors: Matrix, words: MatchedWords) -> Subspace:
    return subspace_of_groups(vectors[words.direction_groups], words)


def subspace_of_groups(groups: Matrix, words: MatchedWords) -> Subspace:
    """`groups` is [group, member, dimension], for the rows `words.direction_groups`."""
    return fit_subspace(groups, group_weights(groups, words))


def group_weights(groups: Matrix, words: MatchedWords) -> Matrix:
    """Equal for the definitional groups, as published, unless the rare ones are mostly noise.

    Then each group counts by the frequency of its rarest word. The change is gradual, since a
    tracked direction must not jump.
    """
    count = len(words.definitional)
    equal = (np.arange(len(groups)) < count) / count
    vocabulary = words.vocabulary
    ranks = words.direction_groups.max(axis=1)
    # Words that are codes show no order by frequency, but a pair near the top does.
    if vocabulary.is_alphabetical or (
        vocabulary.is_unranked and ranks.min() > len(vocabulary) / 50
    ):
        return equal
    by_frequency = 1 / (ranks + RANK_OFFSET)
    by_frequency[count:] *= MARKERS_SHARE
    by_frequency /= by_frequency.sum()
    published = fit_subspace(groups[:count])
    weighted = fit_subspace(groups[:count], by_frequency[:count])
    agreement = overlap(published.top(words.rank), weighted.top(words.rank))
    share = published.explained_variance[: words.rank].sum()
    trust = min(np.interp(agreement, AGREEMENT, (0, 1)), np.interp(share, SHARE, (0, 1)))
    weights: Matrix = trust * equal + (1 - trust) * by_frequency
    return weights


def group_leads(vectors: Matrix, groups: Rows, class_directions: Matrix) -> Matrix:
    """For each group, the least lead of a member, as a cosine. Below 0, it is reversed."""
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
