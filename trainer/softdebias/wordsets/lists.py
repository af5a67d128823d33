"""Word lists in files of their own: plain lines, CSV, TSV or JSON."""

import re
from collections import Counter
from pathlib import Path

from softdebias.errors import InputError
from softdebias.files.delimited import NumberedCells, delimited_rows, is_numeric
from softdebias.files.settings import parse_json
from softdebias.notices import warn

_WORD_HEADING = re.compile(
    r"(\w+[_-]|(male|female|neutral|target) )?"
    r"(word|term|token|profession|occupation|job|name)s?([ _-]?\d| list)?|"
    r"first|second|third|neutral|exempt",
    re.IGNORECASE,
)
_JOB_HEADER = re.compile(r'^"?(profession|occupation|job)s?"?[,;\t]', re.IGNORECASE | re.MULTILINE)
_TITLE_ROWS = 5
_LABEL_ROWS = 3


def list_rows(text: str, path: Path) -> list[NumberedCells]:
    """The rows' words, without titles, the header, and columns of numbers or of one label."""
    if text.lstrip().startswith("["):
        return _json_rows(text, path)
    lines = ("\n" if line.lstrip().startswith("#") else line for line in text.splitlines(True))
    rows = list(delimited_rows(lines, path))
    if not rows:
        raise InputError(path, "the list is empty. Put one word, or one pair, on each line.")
    start = _first_data_row(rows)
    if start:
        skipped = "; ".join(" ".join(filter(None, cells)) for _, cells in rows[:start])
        warn(f"{path}: read as a title or header, not as words: {skipped}")
    width = max(len(cells) for _, cells in rows)
    table = [(number, cells + [""] * (width - len(cells))) for number, cells in rows[start:]]
    columns = [
        index
        for index in range(width)
        if _holds_words([cells[index] for _, cells in table if cells[index]])
    ]
    for index in columns[::-1]:
        label, *others = {cells[index] for _, cells in table}
        if not others and len(table) >= _LABEL_ROWS and len(columns) > 1:
            warn(f"{path}: column {index + 1} is left out: every row says {label!r}")
            columns.remove(index)
    return [(number, [cells[i] for i in columns if cells[i]]) for number, cells in table]


def _holds_words(column: list[str]) -> bool:
    """A column of numbers may have a gap such as N/A."""
    return 2 * sum(map(is_numeric, column)) < len(column)


def _first_data_row(rows: list[NumberedCells]) -> int:
    filled = [[cell for cell in cells if cell] for _, cells in rows]
    usual = Counter(map(len, filled)).most_common(1)[0][0]
    start = next(index for index, cells in enumerate(filled) if len(cells) >= min(2, usual))
    for index, cells in enumerate(filled[: min(_TITLE_ROWS, len(rows) - 1)]):
        below = filled[index + 1 :]
        labels_numbers = len(cells) == usual and all(
            sum(map(is_numeric, row)) > sum(map(is_numeric, cells)) for row in below
        )
        heads_table = len(cells) == usual > 1 and _WORD_HEADING.fullmatch(cells[0])
        if labels_numbers or heads_table or all(map(_WORD_HEADING.fullmatch, cells)):
            return index + 1
        # In a lower-case list, a capital marks a title or a header, unless it is one name.
        is_one_word = len(" ".join(cells).split()) == 1
        if _capitalised(cells) and not is_one_word and not any(map(_capitalised, below)):
            start = index + 1
        if len(cells) >= usual and " " not in cells[0]:
            break  # no title, so no header can follow
    return start


def _capitalised(cells: list[str]) -> bool:
    return any(cell[0].isupper() for cell in cells)


def _json_rows(text: str, path: Path) -> list[NumberedCells]:
    rows = []
    for index, item in enumerate(parse_json(text, path), 1):
        cells = (
            item.values() if isinstance(item, dict) else item if isinstance(item, list) else [item]
        )
        words = [cell.strip() for cell in cells if isinstance(cell, str)]
        if not words:
            raise InputError(path, f'item {index} has no word. Write ["a", "b"] or [["a", "b"]].')
        rows.append((0, words))
    return rows


def as_words(rows: list[NumberedCells], path: Path) -> list[str]:
    if len(rows) > 1 and (wide := [row for row in rows if len(row[1]) > 1]):
        number, cells = wide[0]
        problem = f"expected one word, and found {cells}. Keep one column of words."
        raise InputError(path, problem, number)
    return [word for _, cells in rows for word in cells]


def refuse_labelled_words(text: str, groups: list[list[str]], path: Path) -> None:
    """Words with a category each have the shape of pairs, and would become the direction."""
    distinct = set(map(tuple, groups))
    repeats = any(2 * len(set(column)) <= len(distinct) for column in zip(*distinct, strict=True))
    if repeats or _JOB_HEADER.search(text):
        raise InputError(
            path,
            f"rows such as {groups[0]} look like words with labels, and not like pairs. To score "
            "the words, keep only their column. If they are pairs, write a word set with "
            f'`definitional = "{path.name}"`.',
        )


def as_groups(rows: list[NumberedCells], path: Path) -> list[list[str]]:
    groups = [(number, cells[0].split() if len(cells) == 1 else cells) for number, cells in rows]
    size = max(2, Counter(len(cells) for _, cells in groups).most_common(1)[0][0]) if groups else 2
    for number, cells in groups:
        if len(cells) != size:
            problem = f"expected {size} words, and found {cells}. Complete or remove the row."
            raise InputError(path, problem, number)
    return [cells for _, cells in groups]
