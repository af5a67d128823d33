"""Finding where a table's data start, below any title rows and a header."""

from collections.abc import Callable, Sequence, Set
from statistics import mode
from typing import NamedTuple

from softdebias.io.delimited import NumberedCells, is_numeric

_TOP_ROWS = 5  # the header is among this many first rows
_ROWS_BELOW = 200  # a possible header is compared with this many rows

Cells = list[str]


class Table(NamedTuple):
    """Holds a table's data rows, and what stood above them."""

    rows: list[NumberedCells]
    skipped: str = ""  # the titles and the header, quoted for a message
    names: Sequence[str] = ()  # the header, or else the last title, which may also name a column
    has_header: bool = False


def find_header(
    rows: list[NumberedCells],
    is_names: Callable[[Cells, list[Cells]], bool],
    is_data: Callable[[Cells], bool] | None = None,
    is_sure: bool = True,
    stated: Set[str] | None = None,
) -> Table:
    """Split off the titles and the header of a table that has at least one row.

    `is_names` recognises the column names that the caller expects, from the non-empty cells of a
    row and of the rows below. `is_data` recognises a data row, and only counts as a hint unless it
    `is_sure`. If the user says that there is a header, `stated` has any names that they gave.
    """
    top = [cells for _, cells in rows[: _TOP_ROWS + _ROWS_BELOW]]
    filled = [[cell for cell in cells if cell] for cells in top]

    def split(start: int, has_header: bool = True) -> Table:
        skipped = "; ".join(map(" ".join, filled[:start]))
        return Table(rows[start:], skipped, top[start - 1] if start else (), has_header)

    data = [n for n, cells in enumerate(top) if is_sure and is_data and is_data(cells)]
    width = mode(len(filled[n]) for n in reversed(data or range(len(top))))
    wide = [n for n, cells in enumerate(filled) if len(cells) >= min(2, width)]
    titles = first = wide[0]  # the rows above it have one cell, so they are titles
    while titles < min(_TOP_ROWS, len(top)) - 1 and _may_be_a_title(top[titles], width):
        titles += 1
    # First, look for known names. They also count below a full row, which may group the columns.
    for n, cells in enumerate(filled[:_TOP_ROWS]):
        if stated and stated <= {cell.casefold() for cell in cells}:
            return split(n + 1)
    for n, cells in enumerate(filled[: max(titles + 1, min(2, width))]):
        if is_names(cells, filled[n + 1 :]):
            return split(n + 1)
    # Next, look for a full row that stands out. Capitals count only if nothing better is known.
    for n, cells in enumerate(filled[: titles + 1]):
        if len(cells) >= width and n not in data and _stands_out(filled[n:], not is_data):
            return split(n + 1)
    # Last, skip the rows that are not data. On a mere hint, skip only one.
    start = first + (stated is not None)
    last = max(first + 1, min(_TOP_ROWS, len(top)) if is_sure else 0)
    while is_data and start < last and not is_data(top[start]):
        start += 1
    return split(start, start - 1 in wide)


def is_numbered(cells: Cells, first: int = 0) -> bool:
    """Tell whether the cells count up from `first`, as pandas heads columns that have no names."""
    return cells == [str(first + number) for number in range(len(cells))]


def _stands_out(rows: list[Cells], by_capitals: bool) -> bool:
    """Tell whether the first row has fewer numbers than each other row, or the only capitals."""
    numbers, *below = (sum(map(is_numeric, row)) for row in rows)
    capitalised = [n for n, row in enumerate(rows) if any(cell[0].isupper() for cell in row)]
    is_acronym = len(rows[0]) == 1 and rows[0][0].isupper()
    has_only_capitals = by_capitals and capitalised == [0] and not is_acronym
    return bool(below) and (numbers < min(below) or has_only_capitals)


def _may_be_a_title(row: Cells, width: int) -> bool:
    """Tell whether a row has another width, has gaps, or is a phrase cut at a delimiter."""
    return len(row) != width or not all(row) or " " in row[0]
