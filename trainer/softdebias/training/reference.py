"""Carrying a reference embedding's bias directions into the space being trained."""

from dataclasses import dataclass

import numpy as np

from softdebias.geometry.subspace import Matrix, unit
from softdebias.words.vocabulary import Rows


@dataclass(frozen=True)
class Reference:
    rows: Rows  # of the shared words, in the trained vocabulary
    scores: Matrix  # [word, k]: the reference's projections of those words on its own directions

    def basis_in(self, vectors: Matrix) -> Matrix:
        """The directions in `vectors` that best predict the reference's scores.

        Only the scores are mapped, so the two spaces need not have the same dimension.
        """
        shared = unit(vectors[self.rows].astype(np.float64))
        fitted = np.linalg.lstsq(shared - shared.mean(axis=0), self.scores, rcond=1e-3)[0]
        return np.linalg.qr(fitted)[0].T
