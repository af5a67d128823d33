"""Collecting the rows of a vector file, with the checks that every format shares."""

from pathlib import Path

import numpy as np

from softdebias.errors import InputError
from softdebias.geometry.subspace import Matrix
from softdebias.notices import warn
from softdebias.vectors.embedding import Embedding
from softdebias.words.vocabulary import Vocabulary


def printable_key(key: str) -> str:
    """Spell undecodable bytes as \\xNN, so that a key cut inside a character equals no word."""
    if key.isascii():
        return key
    return key.encode(errors="surrogateescape").decode(errors="backslashreplace")


class RowCollector:
    def __init__(self, path: Path, dim: int) -> None:
        self._path = path
        self._dim = dim
        self._words: dict[str, None] = {}
        # Grows in place, so a large file is never in memory twice.
        self._values = bytearray()
        self._duplicates: list[str] = []
        self._cut_keys: list[str] = []
        self.rows_read = 0

    def add(self, keys: list[str], vectors: Matrix, lines: list[int] | None = None) -> None:
        finite = np.isfinite(vectors).all(axis=1)
        if not finite.all():
            index = int(finite.argmin())
            raise InputError(
                self._path,
                f"row {self.rows_read + index + 1} ({printable_key(keys[index])!r}) holds NaN or "
                "infinity. Remove that row, or export the vectors again.",
                lines[index] if lines else None,
            )
        fresh = []
        for index, raw_key in enumerate(keys):
            key = printable_key(raw_key)
            if key != raw_key:
                self._cut_keys.append(key)
            if key in self._words:
                self._duplicates.append(key)
            else:
                self._words[key] = None
                fresh.append(index)
        self._values += vectors[fresh].astype(np.float32, copy=False).tobytes()
        self.rows_read += len(keys)

    def finish(self) -> Embedding:
        if not self._words:
            raise InputError(self._path, "the file holds no vectors. Export them again.")
        if repeats := self._duplicates:
            problem = f"{len(repeats)} rows repeat a word, such as {repeats[0]!r}"
            warn(f"{self._path}: {problem}. The first of each is kept.")
        if cut := self._cut_keys:
            problem = f"{len(cut)} keys are not valid UTF-8"
            warn(f"{self._path}: {problem}. Their odd bytes are spelt out, as in {cut[0]}.")
        vectors = np.frombuffer(self._values, dtype=np.float32).reshape(-1, self._dim)
        return Embedding(Vocabulary(list(self._words)), vectors)


def count_mismatch(path: Path, declared: int, found: int | None) -> InputError:
    """`found` is None when there are more rows than declared."""
    if found is None:
        problem = "more follow. Correct the count in the header."
    else:
        problem = f"there are only {found}. The file is cut off, or the count is too high."
    return InputError(path, f"the header declares {declared} rows, but {problem}", 1)
