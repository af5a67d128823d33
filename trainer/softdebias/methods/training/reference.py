"""Carrying a reference embedding's bias directions into the space being trained."""

from dataclasses import dataclass

import numpy as np

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords, require_words
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.geometry import Matrix, unit
from softdebias.words.vocabulary import Rows

WORDS_READ = 100_000
SHARED_WORDS = 20_000


@dataclass(frozen=True)
class Reference:
    """How the words that a reference embedding shares with the corpus lean in that embedding."""

    rows: Rows  # of the shared words, in the trained vocabulary
    scores: Matrix  # [word, k]: the reference's projections of those words on its own directions

    def basis_in(self, vectors: Matrix) -> Matrix:
        """Return the orthonormal directions in `vectors` that best predict the reference's scores.

        Only the scores are mapped, so the two spaces need not have the same dimension.
        """
        shared = unit(vectors[self.rows].astype(np.float64))
        fitted = np.linalg.lstsq(shared - shared.mean(axis=0), self.scores, rcond=1e-3)[0]
        return np.linalg.qr(fitted)[0].T


def load_reference(
    path: str, words: MatchedWords, k: int, dim: int, encoding: str | None
) -> Reference:
    """Read how words lean along the first `k` directions of the vectors in `path`."""
    embedding = VectorSource(path, WORDS_READ, encoding=encoding).load_for_scoring()
    its_words = require_words(words.wordset, embedding.vocabulary, path, "Use other vectors")
    k = its_words.require_k(k, embedding.vectors.shape[1])
    here, there = (r[:SHARED_WORDS] for r in words.vocabulary.shared_rows(embedding.vocabulary))
    if len(here) <= dim:
        raise InputError(
            path,
            f"only {len(here)} words are also in the corpus, too few to find the direction in "
            f"{dim} dimensions. Use vectors in the corpus's language.",
        )
    basis = bias_subspace(embedding.vectors, its_words).top(k)
    return Reference(here, unit(embedding.vectors[there]) @ basis.T)
