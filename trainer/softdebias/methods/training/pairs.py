"""What the penalty does to the pairs, so that their direction stays the attribute's.

Members are given as [group, member, dimension], in the order of the classes.
"""

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, class_leads, unit
from softdebias.words.vocabulary import Rows

# The least cosine of a built-in group's member with its class's direction. A larger one stretches
# the rare pairs along whatever direction they are given, and they then confirm it.
SIDE_MARGIN = 0.02


def unequalized_groups(words: MatchedWords) -> Rows:
    """Return the direction's groups that have no word of `disjoint_groups`, such as his/her."""
    groups = words.direction_groups
    others: Rows = groups[~np.isin(groups, words.disjoint_groups()).any(axis=1)]
    return others


def levelled(members: Matrix, typical: Matrix, share: float) -> Matrix:
    """Turn each group's members, by `share`, to be equally close to the unit vector `typical`.

    The more frequent word of a pair lies further from the typical word. On little text that
    outweighs the attribute, and the penalty would follow it.
    """
    lengths = np.linalg.norm(members, axis=2, keepdims=True)
    units = unit(members)
    cosines = (units @ typical)[..., None]
    wanted = cosines + share * (cosines.mean(axis=1, keepdims=True) - cosines)
    aside = unit(units - cosines * typical) * np.sqrt((1 - wanted**2).clip(min=0))
    turned: Matrix = lengths * (wanted * typical + aside)
    return turned


def on_their_sides(members: Matrix, class_directions: Matrix) -> Matrix:
    """Move each member towards its class's side, until it leads there by `SIDE_MARGIN`.

    A group moves as one where that is enough, which keeps its members' difference.
    """
    members = members + _steps(members, class_directions).sum(axis=1, keepdims=True)
    moved: Matrix = members + _steps(members, class_directions)
    return moved


def _steps(members: Matrix, class_directions: Matrix) -> Matrix:
    margins = SIDE_MARGIN * np.linalg.norm(members, axis=2)
    shortfalls = (margins - class_leads(members, class_directions)).clip(min=0)
    steps: Matrix = shortfalls[..., None] * class_directions
    return steps
