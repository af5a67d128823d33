"""Where a table's data start, under any titles and a header."""

from collections import Counter
from collections.abc import Callable, Sequence

from softdebias.io.delimited import is_numeric

TITLE_ROWS = 5  # the header is one of so many first rows
_ROWS_BELOW = 200  # that a row is held against

Cells = list[str]
# Gets a row's filled cells, and those of the rows under it.
IsHeader = Callable[[Cells, list[Cells]], bool]


def find_header(
    rows: Sequence[Cells], names_columns: IsHeader, stands_out: IsHeader = lambda *_: False
) -> tuple[int, bool]:
    """The first row of data, and whether the row above it is a header.

    Only the reader of a table knows its columns' usual names, so it looks for them in
    `names_columns`. A header may also be a first row that `stands_out`, as words above numbers do.
    """
    filled = [[cell for cell in cells if cell] for cells in rows[: TITLE_ROWS + _ROWS_BELOW]]
    width = Counter(map(len, reversed(filled))).most_common(1)[0][0]
    titles = 0
    while titles < min(TITLE_ROWS, len(filled)) - 1 and _may_be_a_title(rows[titles], width):
        titles += 1
    # Known names also count under a full row, which may head groups of columns.
    for index, cells in enumerate(filled[: max(titles + 1, min(2, width))]):
        if names_columns(cells, filled[index + 1 :]):
            return index + 1, True
    for index, cells in enumerate(filled[: titles + 1]):
        below = filled[index + 1 :]
        if len(cells) >= width and (stands_out(cells, below) or _labels_numbers(cells, below)):
            return index + 1, True
    return next(index for index, cells in enumerate(filled) if len(cells) >= min(2, width)), False


def _labels_numbers(cells: Cells, below: list[Cells]) -> bool:
    numbers = sum(map(is_numeric, cells))
    return bool(below) and all(sum(map(is_numeric, row)) > numbers for row in below)


def _may_be_a_title(row: Cells, width: int) -> bool:
    """It is not as wide as the data, has gaps, or is a phrase that holds the delimiter."""
    return len(row) != width or not all(row) or " " in row[0]
