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
    def __init__(self, path: Path, dim: int, encoding: str | None = None) -> None:
        self._path = path
        self._dim = dim
        self._encoding = encoding
        self._words: dict[str, None] = {}
        # Grows in place, so a large file is never in memory twice.
        self._values = bytearray()
        self._duplicates: list[str] = []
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
        for index, key in enumerate(keys):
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
            problem = f"{len(repeats)} rows repeat a word"
            warn(f"{self._path}: {problem}. The first of each is kept.", f"Example: {repeats[0]!r}")
        if "" in self._words:
            warn(f"{self._path}: row {list(self._words).index('') + 1} has a blank key.")
        vectors = np.frombuffer(self._values, dtype=np.float32).reshape(-1, self._dim)
        return Embedding(Vocabulary(self._decoded_keys()), vectors)

    def _decoded_keys(self) -> list[str]:
        keys = [printable_key(key) for key in self._words]
        cut = [key for key, raw in zip(keys, self._words, strict=True) if key != raw]
        # The option serves all files of a command, so it leaves alone one that is UTF-8.
        if cut and self._encoding:
            raw_keys = (key.encode(errors="surrogateescape") for key in self._words)
            return [key.decode(self._encoding, "backslashreplace") for key in raw_keys]
        if cut:
            warn(
                f"{self._path}: {len(cut)} keys are not valid UTF-8. Their odd bytes are spelt "
                "out. If the file has another encoding, name it with --encoding.",
                f"Example: {cut[0]}",
            )
        return keys


def count_mismatch(path: Path, declared: int, found: int | None) -> InputError:
    """`found` is None when there are more rows than declared."""
    if found is None:
        problem = "more follow. Correct the count in the header."
    else:
        problem = f"there are only {found}. The file is cut off, or the count is too high."
    return InputError(path, f"the header declares {declared} rows, but {problem}", 1)
