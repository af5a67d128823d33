"""CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

from softdebias.errors import InputError
from softdebias.io.lines import RecordLines, delimited_syntax
from softdebias.io.reading import Source

NumberedCells = tuple[int, list[str]]  # the line that it starts on, and its cells

_DELIMITERS = "\t;,|"
_OPENING, _SAMPLE_ROWS, _TITLE_ROWS = 100_000, 50, 5


class DelimitedRows(RecordLines):
    """The rows that are not empty, with their cells stripped."""

    def __init__(self, parts: Iterable[str], source: Source) -> None:
        parts, opening = iter(parts), ""
        while len(opening) < _OPENING and (part := next(parts, None)) is not None:
            opening += part
        if declared := re.match(r'"?sep=([^\n"])"?[^\S\n]*$', opening, re.MULTILINE):
            self.delimiter, opening = declared[1], opening[declared.end() :]
        else:
            self.delimiter = _delimiter_of(opening[:_OPENING])
        super().__init__(chain([opening], parts), source, delimited_syntax(self.delimiter))

    def rows(self) -> Iterator[NumberedCells]:
        lines, waiting, taken = iter(self), deque[str](), list[str]()

        def feed() -> Iterator[str]:
            while line := waiting.popleft() if waiting else next(lines, ""):
                taken.append(line)
                yield line

        reader = None
        while True:
            number = self.number - len(waiting)
            reader = reader or csv.reader(
                feed(), delimiter=self.delimiter, skipinitialspace=True, strict=True
            )
            try:
                with _cells_of_any_size():
                    cells = next(reader, None)
            except csv.Error as error:
                if self.delimiter != "\t":
                    problem = f"a quotation mark is out of place ({error}). Close or double it."
                    raise InputError(self._source, problem, number) from None
                # Tab-separated exports rarely quote, so this row's marks are part of its text.
                cells, reader = taken[0].split("\t"), None
                waiting.extendleft(reversed(taken[1:]))
            if cells is None:
                return
            taken.clear()
            self.end_record()
            yield from _unless_empty(number, cells)


@contextmanager
def _cells_of_any_size() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)  # it is the whole process's
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _unless_empty(number: int, cells: list[str]) -> list[NumberedCells]:
    stripped = [cell.strip() for cell in cells]
    return [(number, stripped)] if any(stripped) else []


def _delimiter_of(opening: str) -> str:
    """That of the header: the first row that splits into as many cells as most rows below it."""
    best = (False, 0, 0.0), _DELIMITERS[0]
    for delimiter in _DELIMITERS:
        with _cells_of_any_size():
            rows = csv.reader(io.StringIO(opening), delimiter=delimiter, skipinitialspace=True)
            widths = [len(cells) for cells in islice(filter(None, rows), _SAMPLE_ROWS)]
        for index, width in enumerate(widths[:_TITLE_ROWS]):
            agreement = widths[index:].count(width) / len(widths[index:])
            rank = agreement > 0.5, -index if agreement > 0.5 else 0, agreement
            if width > 1 and rank > best[0]:
                best = rank, delimiter
    return best[1]


def is_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\u2212]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s?%?", cell))
