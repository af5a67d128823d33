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
NO_VALUE = "Read as no value"
_CHUNK = 1 << 20


# How pandas, R, Excel and databases write a gap.
MISSING = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}


def class_name(value: object) -> str:
    """Without stray spaces or a closing full stop, and empty for a missing value."""
    spelling = printable(" ".join(unicodedata.normalize("NFC", str(value)).split()))
    if spelling in MISSING:
        return ""
    spelling = re.sub(r"^([^\W\d_][^.]*)[.,;]$", r"\1", spelling)
    return re.sub(r"^(-?\d+)\.0$", r"\1", spelling)  # with a gap, pandas saves 1 as 1.0


class FieldValues:
    """Numbers a field's values from 1, as they come. Letter case does not part them."""

    def __init__(self, field: str, flag: str, most: int) -> None:
        self.field = field
        self.flag = flag  # that named the field
        self.spellings = [""]  # by number: the first that each came in. 0 is a missing value.
        self.words_for_missing = Counter[str]()
        self._numbers = {"": 0}
        self._most = most

    def number(self, value: object, source: str, line: int | None) -> int:
        mend = f"name another field with {self.flag}."
        if isinstance(value, list | dict | bytes):
            problem = f"the field {self.field!r} must hold one value. Mend the record, or {mend}"
            raise InputError(source, problem, line)
        spelling = class_name(value)
        if isinstance(value, str) and value.strip() in MISSING:
            self.words_for_missing[value.strip()] += 1
        number = self._numbers.setdefault(spelling.casefold(), len(self._numbers))
        if number == len(self.spellings):
            self.spellings.append(spelling)
        if number > self._most:
            examples = ", ".join(repr(name[:20]) for name in self.spellings[1:4])
            problem = f"the field {self.field!r} has over {self._most:,} values, such as {examples}"
            raise InputError(source, f"{problem}. Group them, or {mend}", line)
        return number

    def description(self) -> list[str]:
        words = ", ".join(f"{word} ({count:,})" for word, count in self.words_for_missing.items())
        return [f"{NO_VALUE} in {self.field!r}: {words}."] if words else []


class Labels:
    """Keeps a byte on disk for each line of the text: its class, from 1, or 0."""

    def __init__(self, field: str, scratch: Path) -> None:
        self.field = field
        self._path = scratch / "line-labels"
        self._path.touch()
        self._pending = bytearray()
        self.values = FieldValues(field, "--class-field", MAX_CLASSES)
        self._documents = Counter[int]()

    def text_of(self, record: Record, source: str) -> Iterator[str]:
        number = self.values.number(record.others[0], source, record.line)
        self._documents[number] += 1
        for piece in record.text:
            self._pending += bytes([number]) * piece.count("\n")
            if len(self._pending) >= _CHUNK:
                self._flush()
            yield piece

    def of_lines(self) -> NDArray[np.uint8]:
        self._flush()
        return np.memmap(self._path, dtype=np.uint8, mode="r")

    def sort_by_size(
        self, of_tokens: NDArray[np.uint8], tokens: NDArray[np.int64], source: str
    ) -> dict[str, ClassSize]:
        """Renumbers the labels in place. `tokens` has each number's count of them."""
        order = sorted(
            (np.flatnonzero(tokens[1:]) + 1).tolist(),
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
