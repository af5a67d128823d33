"""CSV and TSV as spreadsheets save them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import chain
from typing import Any

from softdebias.errors import InputError
from softdebias.io.reading import MAX_RECORD, Source, numbered_lines
from softdebias.io.turns import taking_turns

NumberedCells = tuple[int, list[str]]  # the line that it starts on, and its cells

_DELIMITERS = "\t;,|"
_OPENING = 100_000  # characters
_SAMPLE_LINES = 50


def _private_csv() -> Any:
    """Load a separate instance of the module behind `csv`, which accepts long cells.

    The field size limit is stored in the module, so the host program's limit is never touched.
    """
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_RECORD)
    return module


_csv = _private_csv()


class DelimitedRows:
    """Iterates over the non-empty rows of a CSV or TSV text, with their cells stripped."""

    def __init__(self, chunks: Iterable[str], source: Source) -> None:
        chunks = iter(chunks)
        opening = ""
        while len(opening) < _OPENING and (chunk := next(chunks, None)) is not None:
            opening += chunk
        if declared := re.match(r'"?sep=([^\n"])"?[^\S\n]*$', opening, re.MULTILINE):
            self.delimiter = declared[1]
            opening = opening[declared.end() :]
        else:
            self.delimiter = _delimiter_of(opening[:_OPENING])
        self._source = source
        self._lines = numbered_lines(chain([opening], chunks), source, MAX_RECORD)

    def __iter__(self) -> Iterator[NumberedCells]:
        again = deque[tuple[int, str]]()  # lines that a stray quotation mark took for its cell
        taken: list[tuple[int, str]] = []  # the lines of the row that is being read

        def feed() -> Iterator[str]:
            while line := again.popleft() if again else next(self._lines, None):
                taken.append(line)
                yield line[1]

        new_reader = partial(
            _csv.reader, delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        reader = new_reader(feed())
        width = 0
        while True:
            try:
                cells = next(reader, None)
            except _csv.Error as error:
                if self.delimiter != "\t":
                    problem = f"a quotation mark is out of place ({error}). Close or double it."
                    raise InputError(self._source, problem, taken[0][0]) from None
                cells = []
            # Tab-separated exports rarely quote, so such a row's marks are part of its text.
            if taken and self.delimiter == "\t" and (cells == [] or _are_rows(taken, width)):
                cells = taken[0][1].split("\t")
                again.extendleft(reversed(taken[1:]))
                reader = new_reader(feed())
            if cells is None:
                return
            number = taken[0][0]
            taken.clear()
            if any(stripped := [cell.strip() for cell in cells]):
                width = len(cells)
                yield number, stripped


def _are_rows(lines: list[tuple[int, str]], width: int) -> bool:
    """Tell whether lines that quotation marks join are really rows, as wide as the one before."""
    widths = {line.count("\t") + 1 for _, line in lines if line.strip()}
    return len(lines) > 1 and width > 1 and widths == {width}


def _delimiter_of(opening: str) -> str:
    """Guess the delimiter from the start of the text. Without one, return a tab."""
    from clevercsv import Detector

    unquoted = re.sub(r'"[^"]*("|$)', "text", opening)  # a quoted cell may look like a table
    sample = "\n".join(unquoted.split("\n")[:_SAMPLE_LINES])
    if all("\t" in line for line in sample.split("\n")[:-1] or [sample]):
        return "\t"  # prose never has a tab on every line
    with taking_turns():  # clevercsv changes its own global field size limit
        dialect = Detector().detect(sample, list(_DELIMITERS))
    return next((one for one in _DELIMITERS if dialect and dialect.delimiter == one), "\t")


def is_numeric(cell: str) -> bool:
    """Tell whether a cell is a number as spreadsheets write it, such as 1,5 or 12%."""
    return bool(re.fullmatch(r"[-+\u2212]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s?%?", cell))
