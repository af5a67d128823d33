"""Word vectors in memory."""

from dataclasses import dataclass

import numpy as np

from softdebias.embedding.token_table import TokenTable
from softdebias.geometry import Matrix
from softdebias.notices import warn
from softdebias.words.vocabulary import Rows, Vocabulary


@dataclass(frozen=True)
class Embedding:
    vocabulary: Vocabulary
    vectors: Matrix
    model: TokenTable | None = None  # the static model whose whole words these are

    def select(self, rows: Rows) -> "Embedding":
        words = [self.vocabulary.words[row] for row in rows]
        return Embedding(Vocabulary(words), self.vectors[rows])

    def without_zero_rows(self, name: str, fate: str = "are left out") -> "Embedding":
        """A zero vector has no direction, so no metric is defined on it."""
        nonzero = self.vectors.any(axis=1)
        if nonzero.all():
            return self
        example = self.vocabulary.words[int(nonzero.argmin())]
        warn(f"{name}: {(~nonzero).sum()} zero vectors, such as {example!r}, {fate}.")
        return self.select(np.flatnonzero(nonzero))
