"""PCA removal (Kresin, Dieffi and Caspi 2026, equation 6)."""

from softdebias.geometry.subspace import Matrix, project_out, unit
from softdebias.posthoc.edit import Edit
from softdebias.wordsets.direction import bias_subspace
from softdebias.wordsets.matching import MatchedWords


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Normalise, then take the top `k` components out of every word, exempt ones too."""
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    return Edit(every_row=lambda rows: project_out(unit(rows), basis))
