"""Word vectors in memory."""

from dataclasses import dataclass, field

import numpy as np

from softdebias.geometry.subspace import Matrix
from softdebias.words.vocabulary import Rows, Vocabulary


@dataclass(frozen=True)
class Embedding:
    vocabulary: Vocabulary
    vectors: Matrix
    notes: list[str] = field(default_factory=list)  # what reading the file had to deal with

    def select(self, rows: Rows) -> "Embedding":
        words = [self.vocabulary.words[row] for row in rows]
        return Embedding(Vocabulary(words), self.vectors[rows], self.notes)

    def without_zero_rows(self) -> "Embedding":
        """A zero vector has no direction, so no metric is defined on it."""
        nonzero = self.vectors.any(axis=1)
        if nonzero.all():
            return self
        kept = self.select(np.flatnonzero(nonzero))
        example = self.vocabulary.words[int(nonzero.argmin())]
        note = f"{(~nonzero).sum()} zero vectors, such as {example!r}, are left out of the metrics."
        return Embedding(kept.vocabulary, kept.vectors, [*self.notes, note])
