"""The directions in which the classes' first names differ."""

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, directions_beyond, typical_word, unit
from softdebias.notices import warn

# The vectors of rarer names add more noise than signal.
NAMES_A_CLASS = 60
RELIABLE_NAMES = 20


def name_differences(vectors: Matrix, words: MatchedWords) -> Matrix:
    """Return each later class's mean first name minus the first class's. Empty without names."""
    warn_of_few_names(words)
    if not len(words.listed_names):
        return np.zeros((0, vectors.shape[1]))
    means = unit(vectors[words.listed_names[:NAMES_A_CLASS]]).mean(axis=0, dtype=np.float64)
    differences: Matrix = means[1:] - means[0]
    return differences


def name_directions(vectors: Matrix, words: MatchedWords, basis: Matrix) -> Matrix:
    """Return the names' differences as orthonormal rows, free of `basis` and the typical word.

    One class's names are often rarer, and so closer to the typical word. Removing that part of the
    difference would move every word.
    """
    known = np.vstack([basis, directions_beyond(basis, typical_word(vectors)[None])])
    return directions_beyond(known, name_differences(vectors, words))


def warn_of_few_names(words: MatchedWords) -> None:
    """Warn if the vocabulary lacks most of the names that the direction needs."""
    if len(words.names) < min(RELIABLE_NAMES, min(map(len, words.wordset.names), default=0)):
        warn(
            f"Only {len(words.names)} first names of each class are in the vocabulary, too few "
            "for a reliable names direction. Give a word set with more `names`, or with none."
        )
