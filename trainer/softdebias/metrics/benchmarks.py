"""Users' own similarity ratings and analogies, in gensim's formats or as a spreadsheet has them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from softdebias.errors import InputError
from softdebias.io.delimited import NumberedCells, is_numeric
from softdebias.io.header import Cells, find_header, is_numbered
from softdebias.io.tables import list_text, table_rows
from softdebias.notices import tell, warn

# Two upper-case words and a rating, or the four words of an analogy. Its last may be A/B.
Items = list[list[str]]

_RATING = re.compile(r"score|rating|sim(?!assoc)|mean|human|gold", re.IGNORECASE)
_HEADING = re.compile(
    r"(word|term|wort)[ _-]?\w|[a-d]([ _]?(star|\*))?|\w+[ _-]?[1-4]|target|answer", re.I
)
_KIND = re.compile(r"type|category|relation|section|kind|group|pos|class|label|id", re.I)
_FORMS = "Each row needs two words and a rating, or the four words of an analogy."


def benchmark_key(path: Path) -> str:
    """Return the key of a benchmark's score, which comes from its file's name."""
    name = re.sub(r"(\.(txt|[ct]sv|xlsx|gz|bz2|xz|zip))+$", "", path.name, flags=re.IGNORECASE)
    return "benchmark/" + (re.sub(r"[^\w.-]+", "_", name) or "_")


def read_benchmark(path: Path, encoding: str | None) -> Items:
    """Read a file of rated word pairs or of analogies, and tell which it is by its columns."""
    text = re.sub(r'(?m)^"?:.*', "", list_text(path, encoding))  # the analogies' sections
    rows = table_rows(text, path)
    if 2 * sum(len(cells) == 1 for _, cells in rows) > len(rows):  # spaces separate the fields
        rows = [(n, line.split()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        rows = [(n, cells) for n, cells in rows if not cells[0].startswith(("#", "```"))]
    if not rows:
        raise InputError(path, f"the file is empty. {_FORMS}")
    shapes = [_shape(cells) for _, cells in rows]
    words, numbers = usual = Counter(reversed(shapes)).most_common(1)[0][0]
    found = find_header(rows, _is_names, lambda cells: _shape(cells) == usual)
    table = [cells for _, cells in found.rows if _shape(cells) == usual]
    numbers = tuple(column for column in numbers if not _counts_rows(table, column, words))
    words = _word_columns(words, found.names, table, has_numbers=bool(numbers))
    if (len(words) != 4 and not numbers) or len(words) < 2:
        number, cells = rows[shapes.index(usual)]
        raise InputError(path, f"this row is {cells[:8]}. {_FORMS}", number)
    is_analogy = len(words) == 4 and (not numbers or numbers[0] < words[0])
    if found.skipped:
        warn(f"{path}: read as a title or header, not as items: {found.skipped[:200]}")
    columns = words if is_analogy else (*words[:2], _rating_column(numbers, found.names, path))
    items = [_item(row, columns, path) for row in found.rows]
    if not items:
        raise InputError(path, f"the file has only a header. {_FORMS}")
    kind = "analogies" if is_analogy else "rated pairs"
    tell(f"{path}: read {len(items):,} {kind}, such as {' '.join(items[0]).lower()}")
    return items


def _is_names(cells: Cells, _: object) -> bool:
    """Tell whether a row names an analogy's four words, or numbers the columns."""
    headings = sum(bool(_HEADING.fullmatch(cell)) for cell in cells)
    return headings >= 4 or (len(cells) > 2 and is_numbered(cells))


def _shape(cells: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the columns that have words, and those that have numbers."""
    numbers = tuple(index for index, cell in enumerate(cells) if is_numeric(cell))
    return tuple(i for i, cell in enumerate(cells) if cell and i not in numbers), numbers


def _counts_rows(table: list[Cells], column: int, words: tuple[int, ...]) -> bool:
    """Tell whether a column holds row numbers, and so no ratings.

    Row numbers rise by one. In a column before the words, they may also skip some.
    """
    values = [cells[column] for cells in table]
    if len(values) < 3 or not all(map(str.isdecimal, values)):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(values)}
    return min(steps) > 0 if words and column < words[0] else steps == {1} and len(words) > 3


def _word_columns(
    words: tuple[int, ...], header: Sequence[str], table: list[Cells], has_numbers: bool
) -> tuple[int, ...]:
    """Return the columns of words, without those that name the kind of an item."""
    kept = tuple(n for n in words if n >= len(header) or not _KIND.fullmatch(header[n]))
    if len(kept) == 5 and not has_numbers and table:
        # The kind comes first or last, and takes far fewer values than any column of words.
        kinds, *others = sorted(kept, key=lambda n: len({cells[n] for cells in table}))
        sizes = [len({cells[n] for cells in table}) for n in (kinds, others[0])]
        if kinds in (kept[0], kept[-1]) and 2 * sizes[0] <= sizes[1]:
            return tuple(sorted(others))
    return kept


def _rating_column(numbers: tuple[int, ...], header: Sequence[str], path: Path) -> int:
    named = [i for i in numbers if i < len(header) and _RATING.match(header[i])]
    for candidates in (numbers, named):
        if len(candidates) == 1:
            return candidates[0]
    problem = f"it is not plain which of the {len(numbers)} columns of numbers has the ratings"
    raise InputError(path, f"{problem}. Keep one, or head it `score`.")


def _item(row: NumberedCells, columns: tuple[int, ...], path: Path) -> list[str]:
    number, cells = row
    item = [cells[column] if column < len(cells) else "" for column in columns]
    if not all(item):
        raise InputError(path, f"this row is {cells[:8]}. {_FORMS} Mend or remove it.", number)
    if len(item) == 3:
        rating = item[2].replace(",", ".").replace("\u2212", "-").rstrip("% ")
        if not is_numeric(item[2]) or rating.count(".") > 1 or not math.isfinite(float(rating)):
            raise InputError(path, f"{item[2]!r} is no rating. Mend or remove the row.", number)
        item[2] = rating
    return [unicodedata.normalize("NFC", "_".join(cell.split())).upper() for cell in item]
