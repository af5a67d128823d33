"""Projecting out the attribute's directions, with no equalizing. It is the default's last step.

Equalizing forces two words to differ in the attribute alone, which damages those that also differ
in other ways, such as "kings" and "queens". Its use is to make texts with "he" and with "she" alike
to a query. Taking the pronouns' own differences out of the debiased words does that too.
"""

import numpy as np

from softdebias.attribute.direction import ReadRows, published_subspace, subspace_from
from softdebias.attribute.matching import MatchedWords
from softdebias.attribute.names import name_directions
from softdebias.geometry import Matrix, directions_beyond, group_deviations, project_out, unit
from softdebias.methods.posthoc.edit import Edit
from softdebias.words.vocabulary import Rows


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Fit an edit that projects the directions of the word pairs out of the debiased words.

    All words lose the further directions that separate the classes' first names, unless the word
    set has `debias_only`.
    """
    dim = vectors.shape[1]
    k = words.require_k(k, dim)
    # This part of the names' difference is not the pairs' attribute. If exempt words kept it, they
    # would be each other's nearest neighbours, whatever they mean.
    of_names = name_directions(vectors, words, _pair_directions(vectors.__getitem__, words, k))
    of_all = of_names[:0] if words.wordset.debias_only else of_names  # no other word may move

    def every_row(rows: Matrix) -> Matrix:
        return unit(project_out(unit(rows), of_all))

    removed = _pair_directions(lambda rows: every_row(vectors[rows]), words, k)
    removed = removed[: max(k, dim // 2)]  # a tiny space must keep some meaning
    removed = np.vstack([removed, directions_beyond(removed, of_names)])
    return Edit(every_row, debiased_rows=lambda rows: unit(project_out(rows, removed)))


def _pair_directions(read: ReadRows, words: MatchedWords, k: int) -> Matrix:
    """Return orthonormal rows that span the weighted, published and pronoun directions."""
    basis = subspace_from(read, words).top(k)
    published = published_subspace(read, words).top(words.direction_count)
    for more in (published, *group_deviations(read(_pronoun_groups(words)))):
        basis = np.vstack([basis, directions_beyond(basis, more)])
    return basis


def _pronoun_groups(words: MatchedWords) -> Rows:
    """Return the groups that fill running text, such as he/she and his/her.

    They can be identified only in a word set that has markers. Otherwise the result is empty.
    """
    groups = []
    if markers := words.wordset.markers:
        first_markers = [words.vocabulary.find(of_a_class[0]) for of_a_class in markers]
        groups = [words.definitional[0], *words.direction_groups[len(words.definitional) :]]
        groups += [first_markers] * (None not in first_markers)
    return np.array(groups, np.intp).reshape(-1, words.class_count)
