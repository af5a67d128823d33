"""PCA removal (Kresin, Dieffi and Caspi 2026, equation 6)."""

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, project_out, unit
from softdebias.methods.posthoc.edit import Edit


def fit(vectors: Matrix, words: MatchedWords, k: int | None) -> Edit:
    """Fit an edit that normalises every word, even exempt ones, and removes `k` bias components."""
    basis = bias_subspace(vectors, words).top(words.require_k(k, vectors.shape[1]))
    return Edit(every_row=lambda rows: project_out(unit(rows), basis))
