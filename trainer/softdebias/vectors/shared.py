"""Several embeddings on the words that they all have. They wait on disk, so any number fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from softdebias.geometry.subspace import Matrix
from softdebias.notices import warn
from softdebias.vectors.reading import VectorSource
from softdebias.words.vocabulary import Rows, Vocabulary


class SharedWords:
    """In the order of the first source."""

    def __init__(self, sources: Sequence[VectorSource], scratch: Path) -> None:
        self._stored: dict[str, tuple[Path, Rows]] = {}  # each with its rows, or -1
        first, largest = None, 0
        for name, source in {source.name: source for source in sources}.items():
            embedding = source.load_nonzero()
            first = first or embedding.vocabulary
            rows = np.full(len(first), -1)
            here, there = first.shared_rows(embedding.vocabulary)
            rows[here] = there
            np.save(path := scratch / f"{len(self._stored)}.npy", embedding.vectors)
            self._stored[name], largest = (path, rows), max(largest, len(embedding.vocabulary))
        assert first
        self._kept = np.flatnonzero(
            np.all([rows >= 0 for _, rows in self._stored.values()], axis=0)
        )
        self.vocabulary = Vocabulary([first.words[row] for row in self._kept.tolist()])
        if len(self._kept) < largest:
            warn(
                f"All are scored on the {len(self._kept):,} words that they share, of {largest:,}."
            )

    def vectors(self, source: VectorSource) -> Matrix:
        path, rows = self._stored[source.name]
        return np.asarray(np.load(path, mmap_mode="r")[rows[self._kept]])
