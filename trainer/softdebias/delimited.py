"""CSV and TSV as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from softdebias.errors import InputError
from softdebias.files import Source

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 50


def delimited_rows(lines: Iterable[str], source: Source) -> Iterator[Row]:
    """The rows that are not empty, with their cells stripped."""
    csv.field_size_limit(2**31 - 1)  # a cell can be a whole document
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r'"?sep=([^\n"])"?\s*', sample[0])):
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    # Tab-separated exports rarely quote, so a quotation mark there is often part of the text.
    literal_quotes = delimiter == "\t" and not _parses_strictly(sample)
    reader = csv.reader(
        chain(sample, lines),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if literal_quotes else csv.QUOTE_MINIMAL,
        strict=True,
    )
    start = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield start, stripped
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            source, f"a quotation mark is out of place ({error}). Close or double it.", start
        ) from None


def _regularity(sample: list[str], delimiter: str) -> int:
    """How many rows have the commonest number of cells, if that is more than one."""
    widths = Counter(len(cells) for cells in csv.reader(sample, delimiter=delimiter))
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def _parses_strictly(sample: list[str]) -> bool:
    try:
        list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:
        return len(sample) == _SAMPLE_LINES and "end of data" in str(error)
    return True


def is_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\u2212]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s?%?", cell))
