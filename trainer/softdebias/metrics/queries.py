"""The queries of a search: the labels' own words, or a table of labels and queries."""

import re
from pathlib import Path

from softdebias.corpus.labels import class_name
from softdebias.errors import InputError
from softdebias.io.header import Cells, find_header, is_numbered
from softdebias.io.tables import list_text, table_rows
from softdebias.notices import tell, warn

MAX_QUERIES = 10_000
_QUERY = re.compile(r"(search.?)?quer(y|ies)", re.IGNORECASE)


def read_queries(
    labels: list[str], file: str | None, label_field: str, encoding: str | None
) -> dict[str, int]:
    """Map each query to the number of the label whose texts are its right answers.

    Without a file, each label is its own query.
    """
    if not file:
        if all(not any(map(str.isalpha, label)) for label in labels):
            problem = f"labels such as {labels[0]!r} are no words to search by"
            raise InputError("--task-kind", f"{problem}. Give their queries in --task-queries.")
        return {label: number for number, label in enumerate(labels)}
    path = Path(file)
    label_names = {"label", label_field.casefold()}
    numbers = {label.casefold(): number for number, label in enumerate(labels)}

    def label_in(cells: Cells, column: int) -> int | None:
        return numbers.get(class_name(cells[column]).casefold()) if column < len(cells) else None

    def is_names(cells: Cells, _: object = None) -> bool:
        is_known = any(_QUERY.fullmatch(cell) or cell.casefold() in label_names for cell in cells)
        has_label = any(label_in(cells, n) is not None for n in range(len(cells)))
        return len(cells) > 1 and (is_numbered(cells) or (is_known and not has_label))

    text = list_text(path, encoding)
    rows = table_rows(text, path)
    if comments := len(re.findall(r"(?m)^#", text)):
        tell(f"{path}: {comments} lines start with #, and are read as comments.")
    columns = range(max((len(cells) for _, cells in rows), default=0))
    found = {n: sum(label_in(cells, n) is not None for _, cells in rows) for n in columns}
    if not any(found.values()):
        problem = f"no row has a label of the task, such as {labels[0]!r}, and a query"
        raise InputError(path, f"{problem}. Write those two on each row.")
    likeliest = max(found, key=found.__getitem__)
    table = find_header(rows, is_names, lambda cells: label_in(cells, likeliest) is not None)
    header = [cell.casefold() for cell in table.names if table.has_header]
    if table.skipped and is_names([cell for cell in header if cell]):
        tell(f"{path}: read as a title or header: {table.skipped[:200]}")
    elif table.skipped:  # these may be queries with misspelt labels
        above = rows[: len(rows) - len(table.rows)]
        full = [row for row in above if sum(map(bool, row[1])) > 1]
        if len(full) > 1:  # only one of them can be the header
            line, cells = full[1]
            problem = f"this row is {cells[:4]}, and has no label of the task"
            raise InputError(path, f"{problem}. Mend it, or head the columns `label,query`.", line)
        warn(f"{path}: the first rows are read as a title or header.", table.skipped[:200])
    has_index = not (header or rows[-1][1])[0]  # pandas leaves its row numbers without a name
    columns = range(has_index, max((len(cells) for _, cells in table.rows), default=0))
    named = [n for n, cell in enumerate(header) if _QUERY.fullmatch(cell)]
    others = [n for n in columns if n not in named] or [likeliest]
    titled = (n for n, cell in enumerate(header) if cell in label_names and n in others)
    of_labels = next(titled, max(others, key=found.__getitem__))
    of_queries, *more = named or [n for n in columns if n != of_labels] or [of_labels + 1]
    if more:
        problem = "several columns could hold the queries"
        raise InputError(path, f"{problem}. Head one of them `query`, with one query on each row.")
    queries: dict[str, int] = {}
    for line, cells in table.rows:
        label = label_in(cells, of_labels)
        query = "".join(cells[of_queries : of_queries + 1])
        if label is None or not query:
            problem = f"this row is {cells[:4]}, and needs a label of the task and a query"
            raise InputError(path, f"{problem}. Mend or remove it.", line)
        if queries.setdefault(query, label) != label:
            raise InputError(path, "this query is also given for another label. Remove one.", line)
    if not queries:
        raise InputError(path, "this has no query. Write a label and a query on each row.")
    if len(queries) > MAX_QUERIES:
        raise InputError(path, f"this has over {MAX_QUERIES:,} queries. Take a sample of them.")
    tell(f"{path}: read {len(queries):,} queries, such as {next(iter(queries))[:60]!r}.")
    if lacking := len(labels) - len(set(queries.values())):
        warn(f"{path}: {lacking} labels have no query. Their texts are still ranked.")
    return queries
