"""PCA removal (Kresin, Dieffi and Caspi 2026, equation 6)."""

from softdebias.geometry.subspace import Matrix, fit_subspace, project_out, unit
from softdebias.wordsets.matching import MatchedWords


def remove_components(vectors: Matrix, words: MatchedWords, k: int) -> Matrix:
    """Normalise, then take the top `k` components out of every word, exempt ones too."""
    return project_out(unit(vectors), fit_subspace(vectors[words.definitional]).top(k))
