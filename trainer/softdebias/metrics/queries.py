"""The queries of a search: the labels' own words, or a table of labels and queries."""

import re
from itertools import dropwhile
from pathlib import Path

from softdebias.corpus.labels import class_name
from softdebias.errors import InputError
from softdebias.io.tables import list_text, table_rows
from softdebias.notices import tell, warn

MAX_QUERIES = 10_000


def read_queries(
    labels: list[str], file: str | None, label_field: str, encoding: str | None
) -> dict[str, int]:
    """Each query, with the number of the label whose texts are its right answers."""
    if not file:
        if all(not any(map(str.isalpha, label)) for label in labels):
            problem = f"labels such as {labels[0]!r} are no words to search by"
            raise InputError("--task-kind", f"{problem}. Give their queries in --task-queries.")
        return {label: number for number, label in enumerate(labels)}
    path = Path(file)
    numbers = {label.casefold(): number for number, label in enumerate(labels)}

    def label_in(cells: list[str], column: int) -> int | None:
        return numbers.get(class_name(cells[column]).casefold()) if column < len(cells) else None

    text = list_text(path, encoding)
    rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < 2, table_rows(text, path)))
    if comments := len(re.findall(r"(?m)^#", text)):
        tell(f"{path}: {comments} lines start with #, and are read as comments.")
    columns = list(range(max((len(cells) for _, cells in rows), default=0)))
    header = [cell.casefold() for cell in rows[0][1]] if rows else []
    named = [n for n, cell in enumerate(header) if re.fullmatch(r"(search.?)?quer(y|ies)", cell)]
    is_numbered = header[:1] == [""] or header == ["0", "1"]  # as pandas saves a table
    columns = columns[header[:1] == [""] :]
    found = {
        n: sum(label_in(cells, n) is not None for _, cells in rows)
        for n in columns
        if n not in named
    }
    if not any(found.values()):
        problem = f"no row has a label of the task, such as {labels[0]!r}, and a query"
        raise InputError(path, f"{problem}. Write those two on each row.")
    titled = (n for n in found if header[n : n + 1] in (["label"], [label_field.casefold()]))
    of_labels = next(titled, max(found, key=found.__getitem__))
    of_queries, *more = named or [n for n in columns if n != of_labels]
    if more:
        problem = "several columns could hold the queries"
        raise InputError(path, f"{problem}. Head one of them `query`, with one query on each row.")
    if named or is_numbered or label_in(rows[0][1], of_labels) is None:
        line, cells = rows.pop(0)
        tell(f"{path}: line {line} is read as the header {cells[:4]}.")
    queries: dict[str, int] = {}
    for line, cells in rows:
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
