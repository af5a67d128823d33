"""Several embeddings on the words that they all have. They wait on disk, so any number fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from softdebias.notices import warn
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.words.vocabulary import Rows, Vocabulary


class SharedWords:
    """In the order of the first source."""

    def __init__(self, sources: Sequence[VectorSource], scratch: Path) -> None:
        # Each source's file, its words, and its row for each word of the first, or -1.
        self._stored: dict[str, tuple[Path, Vocabulary, Rows]] = {}
        first = None
        for name, source in {source.name: source for source in sources}.items():
            embedding = source.load_nonzero()
            first = first or embedding.vocabulary
            own = first if embedding.vocabulary.words == first.words else embedding.vocabulary
            rows = np.full(len(first), -1)
            here, there = first.shared_rows(own)
            rows[here] = there
            np.save(path := scratch / f"{len(self._stored)}.npy", embedding.vectors)
            self._stored[name] = path, own, rows
        assert first
        in_all = np.all([rows >= 0 for *_, rows in self._stored.values()], axis=0)
        self._kept = np.flatnonzero(in_all)
        shared = [first.words[row] for row in self._kept.tolist()]
        self.vocabulary = first if in_all.all() else Vocabulary(shared)
        if len(shared) < (largest := max(len(own) for _, own, _ in self._stored.values())):
            warn(
                f"All are scored on the {len(shared):,} words that they share, of {largest:,}. "
                "Only a task uses each one's own."
            )

    def whole(self, source: VectorSource) -> Embedding:
        path, vocabulary, _ = self._stored[source.name]
        return Embedding(vocabulary, np.load(path))

    def rows(self, source: VectorSource) -> Rows:
        """Those of the shared words."""
        return self._stored[source.name][2][self._kept]
