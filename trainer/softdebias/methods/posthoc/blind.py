"""Blinding: for systems that must not see the attribute at all, not even in "he" and "she"."""

import numpy as np

from softdebias.attribute.counterparts import linked_rows
from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.exempt import without_clitic
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.names import name_differences
from softdebias.geometry import Matrix, directions_beyond, project_out, unit
from softdebias.methods.posthoc.edit import Edit
from softdebias.metrics.space import NEIGHBOURS, nearest
from softdebias.notices import tell
from softdebias.words.vocabulary import Rows, fold

GROUPS_SHOWN = 12


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Fit the edit. Every word loses the directions, and then counterparts share one vector."""
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    # The whole difference goes, since a classifier would read any part that stayed.
    removed = np.vstack([basis, directions_beyond(basis, name_differences(vectors, words))])
    return Edit(every_row=lambda rows: unit(project_out(unit(rows), removed)), tied=_synonyms)


def _synonyms(units: Matrix, words: MatchedWords) -> list[Rows]:
    """Return the groups of counterparts that mean the same once they have lost the attribute.

    The words that mark the classes always do: the markers, or without any, the definitional groups.
    Others must be among each other's nearest neighbours, as "waiter" and "waitress" are, and
    "master" and "mistress" are not.
    """
    marking = words.wordset.markers or words.wordset.definitional
    markers = {fold(word) for listed in marking for word in listed}
    groups = linked_rows(words)
    rows = np.concatenate([np.zeros(0, np.intp), *groups])
    neighbours = dict(
        zip(rows, nearest(units, rows, NEIGHBOURS + words.direction_count - 1), strict=True)
    )

    def mean_the_same(group: Rows) -> bool:
        if any(without_clitic(words.vocabulary.folded[row]) in markers for row in group):
            return True
        return all(set(group) - {row} <= set(neighbours[row]) for row in group)

    merged = list[Rows]()
    apart = list[Rows]()
    for group in sorted(groups, key=min):
        (merged if mean_the_same(group) else apart).append(group)
    if apart:
        more = f" and {len(apart) - GROUPS_SHOWN} more" if apart[GROUPS_SHOWN:] else ""
        shown = ", ".join(map(words.title, apart[:GROUPS_SHOWN]))
        tell(f"blind does not merge words that differ in more than the attribute: {shown}{more}.")
    return merged
