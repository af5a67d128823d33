"""CSV and TSV as spreadsheets save them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from softdebias.errors import InputError
from softdebias.files.reading import Source

NumberedCells = tuple[int, list[str]]  # the line that it starts on, and its cells

_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 50


def delimited_rows(lines: Iterable[str], source: Source) -> Iterator[NumberedCells]:
    """The rows that are not empty, with their cells stripped."""
    csv.field_size_limit(2**31 - 1)  # a cell can be a whole document
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r'"?sep=([^\n"])"?\s*', sample[0])):
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    waiting, taken, number = deque(sample), list[str](), 1

    def feed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                yield from _unless_empty(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if delimiter != "\t":
                problem = f"a quotation mark is out of place ({error}). Close or double it."
                raise InputError(source, problem, number) from None
        # Tab-separated exports rarely quote, so this row's quotation marks are part of its text.
        yield from _unless_empty(number, taken[0].split("\t"))
        waiting.extendleft(reversed(taken[1:]))
        taken.clear()
        number += 1


def _unless_empty(number: int, cells: list[str]) -> list[NumberedCells]:
    stripped = [cell.strip() for cell in cells]
    return [(number, stripped)] if any(stripped) else []


def _regularity(sample: list[str], delimiter: str) -> int:
    """How many rows have the commonest number of cells, if that is more than one."""
    widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=delimiter))
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def is_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\u2212]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s?%?", cell))
