"""The queries of a search: the labels' own words, or a table of labels and queries."""

from pathlib import Path

from softdebias.config import Config
from softdebias.corpus.labels import class_name
from softdebias.errors import InputError
from softdebias.io.header import TITLE_ROWS
from softdebias.io.tables import list_text, table_rows
from softdebias.notices import tell, warn

MAX_QUERIES = 10_000


def read_queries(labels: list[str], config: Config) -> dict[str, int]:
    """Each query, with the number of the label whose texts are its right answers."""
    if not config.task_queries:
        if all(not any(map(str.isalpha, label)) for label in labels):
            problem = f"labels such as {labels[0]!r} are no words to search by"
            raise InputError("--task-kind", f"{problem}. Give their queries in --task-queries.")
        return {label: number for number, label in enumerate(labels)}
    path = Path(config.task_queries)
    numbers = {label.casefold(): number for number, label in enumerate(labels)}

    def label_in(cells: list[str], column: int) -> int | None:
        return numbers.get(class_name(cells[column]).casefold()) if column < len(cells) else None

    rows = table_rows(list_text(path, config.encoding), path)
    columns = range(max((len(cells) for _, cells in rows), default=0))
    found = [sum(label_in(cells, column) is not None for _, cells in rows) for column in columns]
    if not any(found):
        problem = f"no row has a label of the task, such as {labels[0]!r}"
        raise InputError(path, f"{problem}. Write a label and then a query on each row.")
    of_labels = found.index(max(found))
    # Of the other columns, the one with the most text has the queries.
    lengths = {
        n: sum(len("".join(cells[n : n + 1])) for _, cells in rows)
        for n in columns
        if n != of_labels
    }
    of_queries = max(lengths, key=lengths.__getitem__, default=len(columns))
    queries: dict[str, int] = {}
    for index, (line, cells) in enumerate(rows):
        label = label_in(cells, of_labels)
        query = "".join(cells[of_queries : of_queries + 1])
        if label is None and not queries and index < TITLE_ROWS:
            tell(f"{path}: line {line} is read as a title or header.")
        elif label is None or not query:
            problem = f"this row is {cells[:4]}, and needs a label of the task and a query"
            raise InputError(path, f"{problem}. Mend or remove it.", line)
        elif queries.setdefault(query, label) != label:
            raise InputError(path, "this query is also given for another label. Remove one.", line)
    if len(queries) > MAX_QUERIES:
        raise InputError(path, f"this has over {MAX_QUERIES:,} queries. Take a sample of them.")
    tell(f"{path}: read {len(queries):,} queries, such as {next(iter(queries))[:60]!r}.")
    if lacking := len(labels) - len(set(queries.values())):
        warn(f"{path}: {lacking} labels have no query. Their texts are still ranked.")
    return queries
