"""Word lists in files of their own: plain lines, CSV, TSV, a workbook or JSON."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from softdebias.errors import InputError
from softdebias.io.delimited import NumberedCells, is_numeric
from softdebias.io.header import Cells, Table, find_header, is_numbered
from softdebias.io.settings import parse_json
from softdebias.io.tables import table_rows
from softdebias.notices import tell, warn

_WORD_HEADING = re.compile(
    r"(\w+[_-]|(male|female|neutral|target) )?"
    r"(word|term|token|profession|occupation|job|name)s?([ _-]?\d| list)?|"
    r"first|second|third|neutral|exempt",
    re.IGNORECASE,
)
_LETTERED = re.compile(r"[A-Z]|[Cc]olumn ?\d")
_LABEL_HEADING = re.compile(r"category|label|type|class|group|field|notes?|comments?", re.I)
_BULLET = re.compile(r"(\d+[.)]|[-*\u2022])\s+")
_TOTAL = re.compile(r"(grand )?total|sum|mean|average", re.IGNORECASE)
_LABEL_ROWS = 3


class WordList:
    """Holds a list's words by row, without titles, header and columns of numbers or one label."""

    def __init__(
        self, text: str, path: Path, columns: Sequence[str] = (), header: bool | None = None
    ) -> None:
        self.path = path
        self.header = list[str]()
        self._chosen = bool(columns)
        is_json = text.lstrip().startswith("[")
        rows = _json_rows(text, path) if is_json else table_rows(text, path)
        if not rows and not is_json:
            raise InputError(path, "the list is empty. Put one word, or one pair, on each line.")
        if is_json and not columns:
            self.rows = [(n, [cell for cell in cells if cell]) for n, cells in rows]
            return
        found = Table(rows)
        named = {column.casefold() for column in columns if not column.isdecimal()}
        if not is_json and header is not False:
            found = find_header(rows, _is_names, stated=named if header or named else None)
        if found.skipped:
            say = tell if header or named else warn
            say(f"{path}: read as a title or header, not as words: {found.skipped}")
        width = max((len(cells) for _, cells in rows), default=0)
        table = [(number, cells + [""] * (width - len(cells))) for number, cells in found.rows]
        names = [*found.names, *[""] * (width - len(found.names))]
        if table[1:] and _TOTAL.fullmatch(table[-1][1][0]) and any(map(is_numeric, table[-1][1])):
            warn(f"{path}: the last row is read as a total, not as a word.")
            table.pop()
        kept = [self._column(one, names, width) for one in columns] or self._word_columns(table)
        self.header = [names[index] for index in kept] if found.names else []
        self.rows = [(n, [cells[i] for i in kept if cells[i]]) for n, cells in table]
        self.rows = [(number, cells) for number, cells in self.rows if cells]
        if not is_json and all(_is_heading(cells[:1]) for _, cells in self.rows):
            raise InputError(path, "the list has no words, only a header or numbers. Add some.")
        if all(_BULLET.match(cells[0]) for _, cells in self.rows):
            self.rows = [(n, [_BULLET.sub("", c[0], count=1), *c[1:]]) for n, c in self.rows]

    def words(self) -> list[str]:
        """Return the list as single words, and refuse one with several columns of words."""
        if len(self.rows) > 1 and (wide := [row for row in self.rows if len(row[1]) > 1]):
            problem = f"expected one word, and found {wide[0][1]}"
            mend = "Put one word on each line, or choose a column, as --neutral-column does."
            raise InputError(self.path, f"{problem}. {mend}", wide[0][0])
        words = [word for _, cells in self.rows for word in cells]
        tell(f"{self.path}: read {len(words)} words: {', '.join(words[:4])}")
        return words

    def groups(self, only_pairs: bool = False) -> list[list[str]]:
        """Return each row as a group with one word for each class.

        With `only_pairs`, more than two columns are refused unless the user chose them.
        """
        rows = [(n, _parted(cells[0]) if len(cells) == 1 else cells) for n, cells in self.rows]
        size = max(2, Counter(len(cells) for _, cells in rows).most_common(1)[0][0]) if rows else 2
        for number, cells in rows:
            if len(cells) != size:
                problem = f"expected {size} words, and found {cells}. Complete or remove the row."
                raise InputError(self.path, problem, number)
        labelled = any(map(_LABEL_HEADING.fullmatch, self.header))
        if not self._chosen and (labelled or (only_pairs and size > 2)):
            raise InputError(
                self.path,
                f"it is not plain that each of the columns {', '.join(self.header or rows[0][1])} "
                "is a class. Choose them, with --pairs FILE --pairs-columns 1,2 or a word set's "
                "`columns`. If all are words to score, put one on each line, for --neutral.",
            )
        shown = ", ".join("/".join(cells) for _, cells in rows[:3])
        tell(f"{self.path}: read {len(rows)} groups of {size}: {shown}")
        return [cells for _, cells in rows]

    def _column(self, wanted: str, names: list[str], width: int) -> int:
        if (
            wanted.casefold() in (folded := [name.casefold() for name in names])
            and not wanted.isdecimal()
        ):
            return folded.index(wanted.casefold())
        if wanted in map(str, range(1, width + 1)):
            return int(wanted) - 1
        known = ", ".join(filter(None, names)) or f"1 to {width}"
        raise InputError(self.path, f"there is no column {wanted!r}. Choose from: {known}.")

    def _word_columns(self, table: list[NumberedCells]) -> list[int]:
        """Choose the columns that hold neither numbers nor one repeated label."""
        columns = list(zip(*(cells for _, cells in table), strict=True))
        filled = [[cell for cell in column if cell] for column in columns]
        # A column of numbers may have a gap such as N/A.
        kept = [n for n, cells in enumerate(filled) if 2 * sum(map(is_numeric, cells)) < len(cells)]
        for index in kept[::-1]:
            if len(set(columns[index])) == 1 and len(table) >= _LABEL_ROWS and len(kept) > 1:
                label = columns[index][0]
                warn(f"{self.path}: column {index + 1} is left out: every row says {label!r}")
                kept.remove(index)
        return kept


def _parted(cell: str) -> list[str]:
    return [word.strip() for word in cell.split("/")] if "/" in cell else cell.split()


def _is_names(cells: Cells, below: list[Cells]) -> bool:
    """Tell whether a row has the usual column names of a word list."""
    if not below:
        return False
    starts_like_one = _is_heading(cells[:1]) or all(map(_LETTERED.fullmatch, cells))
    heads_a_table = starts_like_one and len(cells) == len(below[0]) > 1
    has_no_numbers = not any(is_numeric(cell) for row in below for cell in row[-len(cells) :])
    return heads_a_table or _is_heading(cells) or (is_numbered(cells) and has_no_numbers)


def _is_heading(cells: list[str]) -> bool:
    return all(map(_WORD_HEADING.fullmatch, cells))


def _json_rows(text: str, path: Path) -> list[NumberedCells]:
    rows = []
    for index, item in enumerate(parse_json(text, path), 1):
        cells = (
            item.values() if isinstance(item, dict) else item if isinstance(item, list) else [item]
        )
        words = [cell.strip() if isinstance(cell, str) else "" for cell in cells]
        if not any(words):
            raise InputError(path, f'item {index} has no word. Write ["a", "b"] or [["a", "b"]].')
        rows.append((0, words))
    return rows
