"""The documents' classes, from a field of their records."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.labels import MAX_CLASSES, FieldValues, refuse_markers
from softdebias.corpus.records import Record
from softdebias.corpus.tokens import ClassSize
from softdebias.errors import InputError

_CHUNK = 1 << 20


class Labels:
    """Records the class of each line of the text, as one byte on disk: from 1, or 0 for none."""

    def __init__(self, field: str, missing: Sequence[str] | None, scratch: Path) -> None:
        self.field = field
        self._refuses_markers = missing is None
        self._path = scratch / "line-labels"
        self._path.touch()
        self._pending = bytearray()
        self.values = FieldValues(field, "--class-field", MAX_CLASSES, missing or ())
        self._documents = Counter[int]()

    def text_of(self, record: Record, source: str) -> Iterator[str]:
        """Yield a record's text, and note its class for each of its lines."""
        number = self.values.number(record.others[0], source, record.line)
        self._documents[number] += 1
        for chunk in record.text:
            self._pending += bytes([number]) * chunk.count("\n")
            if len(self._pending) >= _CHUNK:
                self._flush()
            yield chunk

    def of_lines(self) -> NDArray[np.uint8]:
        """Return the class number of every line so far."""
        self._flush()
        return np.memmap(self._path, dtype=np.uint8, mode="r")

    def sort_by_size(
        self, of_tokens: NDArray[np.uint8], tokens: NDArray[np.int64], source: str
    ) -> dict[str, ClassSize]:
        """Renumber the classes in `of_tokens` in place, largest first, and return their sizes.

        `tokens` has the count of tokens for each old class number.
        """
        if self._refuses_markers:
            refuse_markers(self.values)
        order = sorted(
            np.setdiff1d(np.flatnonzero(tokens), self.values.finish()).tolist(),
            key=lambda n: (-tokens[n], self.values.spellings[n].casefold()),
        )
        if len(order) < 2:
            found = f"only the class {self.values.spellings[order[0]]!r}" if order else "no values"
            problem = f"the field {self.field!r} has {found}, and it needs two classes with text"
            raise InputError(source, f"{problem}. Name another with --class-field.")
        numbers = np.zeros(len(tokens), np.uint8)
        numbers[order] = np.arange(1, len(order) + 1)
        for start in range(0, len(of_tokens), _CHUNK):
            of_tokens[start : start + _CHUNK] = numbers[of_tokens[start : start + _CHUNK]]
        return {
            self.values.spellings[n]: ClassSize(self._documents[n], int(tokens[n])) for n in order
        }

    def _flush(self) -> None:
        with self._path.open("ab") as out:
            out.write(self._pending)
        self._pending.clear()
