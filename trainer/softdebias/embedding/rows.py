"""Collecting the rows of a vector file, with the checks that every format shares."""

from pathlib import Path

import numpy as np

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.odd_keys import OddKeyRule, printable_key, report_odd_keys
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.io.reading import encoding_of
from softdebias.notices import warn
from softdebias.words.vocabulary import Vocabulary


class RowCollector:
    """A collector of rows, which treats repeated and undecodable keys by the rule `odd_keys`."""

    def __init__(self, path: Path, dim: int, encoding: str | None, odd_keys: OddKeyRule) -> None:
        self._path = path
        self._dim = dim
        self._encoding = encoding
        self._odd_keys = odd_keys
        self._words: dict[str, None] = {}
        # Grows in place, so a large file is never in memory twice.
        self._values = bytearray()
        self._repeats: dict[int, str] = {}  # by row
        self.rows_read = 0

    def add(self, keys: list[str], vectors: Matrix, lines: list[int] | None = None) -> None:
        """Add a batch of rows, refusing NaN and infinity. `lines` are their lines in the file."""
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
                self._repeats[self.rows_read + index] = key
            else:
                self._words[key] = None
                fresh.append(index)
        self._values += vectors[fresh].astype(np.float32, copy=False).tobytes()
        self.rows_read += len(keys)

    def finish(self) -> Embedding:
        """Report any odd keys, and return the rows that are kept as an embedding."""
        if self._repeats and self._odd_keys != "mend":
            report_odd_keys(self._path, self._repeats, "repeats an earlier one", self._odd_keys)
        elif repeats := list(self._repeats.values()):
            problem = f"{len(repeats)} rows repeat a word. The first of each is kept."
            warn(f"{self._path}: {problem}", f"Example: {repeats[0]!r}")
        if "" in self._words:
            warn(f"{self._path}: row {list(self._words).index('') + 1} has a blank key.")
        keys, dropped = self._decoded_keys()
        if not keys:
            raise InputError(self._path, "the file holds no vectors. Export them again.")
        vectors = np.frombuffer(self._values, dtype=np.float32).reshape(-1, self._dim)
        return Embedding(Vocabulary(keys), np.delete(vectors, dropped, 0) if dropped else vectors)

    def _decoded_keys(self) -> tuple[list[str], list[int]]:
        """Decode the keys. Return those that stay, and the rows that are dropped."""
        keys = list(self._words)
        encoding = "utf-8"
        if self._encoding:
            raw_keys = [key.encode(errors="surrogateescape") for key in keys]
            encoding = encoding_of(b" ".join(raw_keys), self._encoding)
            keys = [key.decode(encoding, "surrogateescape") for key in raw_keys]
        undecoded = {row: key for row, key in enumerate(keys) if key != printable_key(key)}
        if not undecoded:
            return keys, []
        problem = f"not valid {encoding.upper()}"
        mend = "If the whole file has another encoding, name it with --encoding."
        if self._odd_keys != "mend":
            report_odd_keys(self._path, undecoded, f"is {problem}", self._odd_keys, mend)
            return [key for row, key in enumerate(keys) if row not in undecoded], list(undecoded)
        warn(
            f"{self._path}: {len(undecoded)} keys are {problem}, so their odd bytes are spelt out. "
            f"{mend}",
            f"Example: {printable_key(next(iter(undecoded.values())))}",
        )
        return list(map(printable_key, keys)), []


def count_mismatch(path: Path, declared: int, found: int | None) -> InputError:
    """Return the error for a wrong row count in the header. `found` is None if more rows follow."""
    if found is None:
        problem = "more follow. Correct the count in the header."
    else:
        problem = f"there are only {found}. The file is cut off, or the count is too high."
    return InputError(path, f"the header declares {declared} rows, but {problem}", 1)
