"""The documents' classes, from a field of their records."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.records import Record
from softdebias.corpus.tokens import ClassSize
from softdebias.errors import InputError, printable

MAX_CLASSES = 99
_CHUNK = 1 << 20


def class_name(value: object) -> str:
    """Without stray spaces, and empty for a missing value."""
    if value is None or value != value:  # NaN is how pandas saves a gap
        return ""
    spelling = printable(" ".join(unicodedata.normalize("NFC", str(value)).split()))
    return re.sub(r"^(-?\d+)\.0$", r"\1", spelling)  # and a gap makes it save 1 as 1.0


class Labels:
    """Keeps a byte on disk for each line of the text: its class, from 1, or 0."""

    def __init__(self, field: str, scratch: Path) -> None:
        self.field = field
        self._path = scratch / "line-labels"
        self._path.touch()
        self._pending = bytearray()
        self._numbers: dict[str, int] = {"": 0}
        self._spellings = [""]  # the first that each class came in
        self._documents = Counter[int]()

    def text_of(self, record: Record, source: str) -> Iterator[str]:
        number = self._number(record.others[0], source, record.line)
        self._documents[number] += 1
        for piece in record.text:
            self._pending += bytes([number]) * piece.count("\n")
            if len(self._pending) >= _CHUNK:
                self._flush()
            yield piece

    def _number(self, value: object, source: str, line: int | None) -> int:
        if isinstance(value, list | dict | bytes):
            problem = (
                f"the field {self.field!r} must hold one class. Name another with --class-field."
            )
            raise InputError(source, problem, line)
        spelling = class_name(value)
        number = self._numbers.setdefault(spelling.casefold(), len(self._numbers))
        if number == len(self._spellings):
            self._spellings.append(spelling)
        if number > MAX_CLASSES:
            raise InputError(
                source,
                f"the field {self.field!r} has over {MAX_CLASSES} classes, such as "
                f"{', '.join(repr(name[:20]) for name in self._spellings[1:4])}. Group its values, "
                "or name another field with --class-field.",
                line,
            )
        return number

    def of_lines(self) -> NDArray[np.uint8]:
        self._flush()
        return np.memmap(self._path, dtype=np.uint8, mode="r")

    def sort_by_size(
        self, of_tokens: NDArray[np.uint8], tokens: NDArray[np.int64], source: str
    ) -> dict[str, ClassSize]:
        """Renumbers the labels in place. `tokens` has each number's count of them."""
        order = sorted(
            (np.flatnonzero(tokens[1:]) + 1).tolist(),
            key=lambda n: (-tokens[n], self._spellings[n].casefold()),
        )
        if len(order) < 2:
            found = f"only the class {self._spellings[order[0]]!r}" if order else "no values"
            problem = f"the field {self.field!r} has {found}, and it needs two classes with text"
            raise InputError(source, f"{problem}. Name another with --class-field.")
        numbers = np.zeros(len(tokens), np.uint8)
        numbers[order] = np.arange(1, len(order) + 1)
        for start in range(0, len(of_tokens), _CHUNK):
            of_tokens[start : start + _CHUNK] = numbers[of_tokens[start : start + _CHUNK]]
        return {self._spellings[n]: ClassSize(self._documents[n], int(tokens[n])) for n in order}

    def _flush(self) -> None:
        with self._path.open("ab") as out:
            out.write(self._pending)
        self._pending.clear()
