"""Where a table's data start, under any titles and a header."""

from collections import Counter
from collections.abc import Callable, Sequence

from softdebias.io.delimited import is_numeric

TITLE_ROWS = 5  # the header is one of so many first rows
_ROWS_BELOW = 200  # that a row is held against

Cells = list[str]
# Gets a row's filled cells, and those of the rows under it.
IsHeader = Callable[[Cells, list[Cells]], bool]


def find_header(rows: Sequence[Cells], is_header: IsHeader) -> tuple[int, bool]:
    """The first row of data, and whether the row above it is a header.

    Only the reader of a table knows its columns' usual names, so it says so in `is_header`. Any
    table's header may also show by having words above its numbers. A title is narrower than data.
    """
    filled = [[cell for cell in cells if cell] for cells in rows[: TITLE_ROWS + _ROWS_BELOW]]
    width = Counter(map(len, reversed(filled))).most_common(1)[0][0]
    for signs in (is_header, _labels_numbers):
        for index, cells in enumerate(filled[:TITLE_ROWS]):
            if signs(cells, filled[index + 1 :]):
                return index + 1, True
            may_head_the_header = index == 0 and width > 1 and not any(map(is_numeric, cells))
            is_title = len(cells) < width or _may_be_a_title(cells, rows[index])
            if not (is_title or may_head_the_header):
                break
    return next(index for index, cells in enumerate(filled) if len(cells) >= min(2, width)), False


def _labels_numbers(cells: Cells, below: list[Cells]) -> bool:
    numbers = sum(map(is_numeric, cells))
    is_as_wide = bool(below) and len(cells) >= len(below[0])
    return is_as_wide and all(sum(map(is_numeric, row)) > numbers for row in below)


def _may_be_a_title(filled: Cells, row: Cells) -> bool:
    """A title may hold the delimiter, and a row that heads groups of columns has gaps."""
    return " " in filled[0] or not all(row)
