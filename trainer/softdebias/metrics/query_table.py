"""Finding the header of a table of queries, and its columns of labels, queries and relevance."""

import re
from collections import Counter
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

from softdebias.corpus.labels import class_name
from softdebias.corpus.records import json_objects
from softdebias.errors import InputError
from softdebias.io.delimited import NumberedCells
from softdebias.io.header import Cells, Table, find_header, is_numbered
from softdebias.io.tables import MAX_COLUMNS, list_text, table_rows
from softdebias.metrics.relevance import PLAIN, Judgement, are_relevant, relevance_field
from softdebias.notices import tell, warn

_QUERY = re.compile(r"(search.?)?quer(y|ies)(.?text)?", re.IGNORECASE)
_TEXT = re.compile(r"text|question", re.IGNORECASE)  # counts only if no column is named `query`
_RELEVANCE = re.compile(f"score|{PLAIN.pattern}", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


class QueryRow(NamedTuple):
    """Holds one row of a table of queries."""

    line: int
    label: str  # in lower case
    query: str
    is_answer: bool


class QueryTable:
    """Reads a table of queries, given the task's labels and the name of their field."""

    def __init__(self, path: Path, labels: list[str], label_field: str) -> None:
        self._path = path
        self._example = labels[0]
        self._labels = {label.casefold() for label in labels}
        self._label_names = label_field.casefold(), "label"

    def read(self, encoding: str | None) -> list[QueryRow]:
        """Return the rows. Refuse one that lacks a query or a label of the task."""
        text = list_text(self._path, encoding)
        table = self._json_table(text) if _JSON.match(text) else self._delimited_table(text)
        if not table.rows:
            raise InputError(
                self._path, "this has no query. Write a label and a query on each row."
            )
        header = list(table.names) if table.has_header else []
        width = max(2, len(header), *(len(cells) for _, cells in table.rows))
        header += [""] * (width - len(header))
        rows = [(line, cells + [""] * (width - len(cells))) for line, cells in table.rows]
        # pandas leaves its row numbers without a name.
        has_index = table.has_header and not header[0]
        used = {n for _, cells in rows for n, cell in enumerate(cells) if cell}
        columns = [n for n in sorted(used) if n or not has_index or len(used) <= 2]
        of_labels = self._label_column(header, rows, columns)
        others = {n: header[n] for n in columns if n != of_labels}
        mend = "Head only the column that gives it `relevance`."
        field = relevance_field(others.values(), self._path, mend, _RELEVANCE)
        others = {n: name for n, name in others.items() if name != field}
        of_queries = self._query_column(header, others)
        for line, cells in rows:
            if not (self._is_label(cells[of_labels]) and cells[of_queries]):
                problem = f"this row is {cells[:4]}, and needs a label of the task and a query"
                raise InputError(self._path, f"{problem}. Mend or remove it.", line)
        answers = [True] * len(rows)
        if field:
            column = header.index(field)
            judged = [Judgement(self._path, line, {field: cells[column]}) for line, cells in rows]
            answers = are_relevant(judged, field, self._path).tolist()
        return [
            QueryRow(line, _key(cells[of_labels]), " ".join(cells[of_queries].split()), is_answer)
            for (line, cells), is_answer in zip(rows, answers, strict=True)
        ]

    def _json_table(self, text: str) -> Table:
        """Lay out JSON Lines as a table. A list or an object counts as an empty cell."""
        records = list(json_objects([text], str(self._path)))
        names = list(dict.fromkeys(name for _, record in records for name in record))
        if len(names) > MAX_COLUMNS:
            problem = f"the records have over {MAX_COLUMNS} different fields"
            raise InputError(self._path, f"{problem}. Give each a `label` and a `query`.")
        tell(f"{self._path}: read as JSON Lines.")
        rows = [(line, [_cell(record.get(name)) for name in names]) for line, record in records]
        return Table(rows, names=names, has_header=True)

    def _delimited_table(self, text: str) -> Table:
        """Split off any titles and the header, and say what they were."""
        rows = table_rows(text, self._path)
        if comments := len(re.findall(r"(?m)^#", text)):
            tell(f"{self._path}: {comments} lines start with #, and are read as comments.")
        column = self._fullest_column(rows)
        table = find_header(
            rows,
            # Of a header in two rows, the lower one names the columns.
            lambda cells, below: self._is_names(cells) and not any(map(self._is_names, below[:1])),
            lambda cells: column < len(cells) and self._is_label(cells[column]),
        )
        if table.has_header and self._is_names([name for name in table.names if name]):
            tell(f"{self._path}: read as a title or header: {table.skipped[:200]}")
        elif table.skipped:  # these may be queries with misspelt labels
            above = rows[: len(rows) - len(table.rows)]
            full = [row for row in above if sum(map(bool, row[1])) > 1]
            if len(full) > 1:  # only one of them can be the header
                line, cells = full[1]
                problem = f"this row is {cells[:4]}, and has no label of the task"
                mend = "Mend it, or give the table one header row, such as `label,query`."
                raise InputError(self._path, f"{problem}. {mend}", line)
            warn(
                f"{self._path}: the first rows are read as a title or header.", table.skipped[:200]
            )
        return table

    def _is_label(self, cell: str) -> bool:
        return _key(cell) in self._labels

    def _is_names(self, cells: Cells) -> bool:
        is_known = any(
            _QUERY.fullmatch(one) or one.casefold() in self._label_names for one in cells
        )
        has_label = any(map(self._is_label, cells))
        return len(cells) > 1 and (is_numbered(cells) or (is_known and not has_label))

    def _fullest_column(self, rows: list[NumberedCells], among: Set[int] | None = None) -> int:
        """Return the column that has the most labels of the task."""
        found = (n for _, cells in rows for n, cell in enumerate(cells) if self._is_label(cell))
        counts = Counter(n for n in found if among is None or n in among)
        if not counts:
            problem = f"no row has a label of the task, such as {self._example!r}, and a query"
            raise InputError(self._path, f"{problem}. Write those two on each row.")
        return max(sorted(counts), key=counts.__getitem__)

    def _label_column(self, header: Cells, rows: list[NumberedCells], columns: list[int]) -> int:
        titled = (n for name in self._label_names for n in columns if header[n].casefold() == name)
        unnamed = {n for n in columns if not _names_queries_or_scores(header[n])}
        first = next((n for n in titled if n in unnamed), None)
        return self._fullest_column(rows, unnamed) if first is None else first

    def _query_column(self, header: Cells, others: dict[int, str]) -> int:
        named = [n for n, name in enumerate(header) if _QUERY.fullmatch(name)]
        texts = [n for n, name in others.items() if _TEXT.fullmatch(name)]
        found = named or texts or list(others)
        if len(found) != 1:
            problem = "several columns could hold" if found else "no column is left for"
            mend = "Head one column `query`, in one header row, with one query on each row."
            raise InputError(self._path, f"{problem} the queries. {mend}")
        return found[0]


def _names_queries_or_scores(name: str) -> bool:
    return bool(_QUERY.fullmatch(name) or _RELEVANCE.fullmatch(name))


def _key(label: str) -> str:
    return class_name(label).casefold()


def _cell(value: object) -> str:
    return "" if value is None or isinstance(value, list | dict) else str(value).strip()
