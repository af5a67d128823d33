"""The queries of a search: the labels' own words, or a table of labels and queries."""

import re
from collections.abc import Sequence
from pathlib import Path

from softdebias.errors import InputError
from softdebias.metrics.query_table import QueryRow, QueryTable
from softdebias.notices import tell, warn

MAX_QUERIES = 10_000
# These have letters, and are still no words: flags, gaps, links, hashes, times and numbers.
_NOT_WORDS = re.compile(
    r"true|false|yes|no|#?n/?a|nan|null|none|https?://\S+|(?=.*\d)[\da-f-]{16,}"
    r"|[-+\d.,:/ ]+(e[-+]?\d+|t[\d:.+-]+z?|[ap]m|utc)|[\[{]\s*[\"'].*[\]}]",
    re.IGNORECASE,
)


def read_queries(
    labels: list[str],
    file: str | None,
    label_field: str,
    encoding: str | None,
    unanswered: Sequence[str] = (),
) -> dict[str, int]:
    """Map each query to the number of the label whose texts are its right answers.

    Without a file, each label is its own query. The file may also name the `unanswered` labels,
    which have no right answer. Their queries are left out.
    """
    if not file:
        if wordless := _mostly_wordless(labels):
            problem = f"labels such as {wordless[0][:60]!r} are no words to search by"
            raise InputError("--task-kind", f"{problem}. Give their queries in --task-queries.")
        return {label: number for number, label in enumerate(labels)}
    path = Path(file)
    rows = QueryTable(path, [*labels, *unanswered], label_field).read(encoding)
    if wordless := _mostly_wordless([row.query for row in rows]):
        line = next(row.line for row in rows if row.query == wordless[0])
        problem = f"queries such as {wordless[0][:60]!r} are no words to search by"
        raise InputError(path, f"{problem}. Put their texts in a column headed `query`.", line)
    queries = _answered(rows, labels, path)
    if not queries:
        raise InputError(path, "no query has a right answer. Give queries for other labels.")
    if len(queries) > MAX_QUERIES:
        raise InputError(path, f"this has over {MAX_QUERIES:,} queries. Take a sample of them.")
    tell(f"{path}: read {len(queries):,} queries, such as {next(iter(queries))[:60]!r}.")
    warn_of_unanswered(path, sorted({row.query for row in rows} - queries.keys()))
    if lacking := len(labels) - len(set(queries.values())):
        warn(f"{path}: {lacking} labels have no query. Their texts are still ranked.")
    return queries


def warn_of_unanswered(path: Path, queries: list[str]) -> None:
    """Warn that these queries are left out, if there are any."""
    if queries:
        problem = f"{len(queries):,} queries are left out, since they have no right answer"
        warn(f"{path}: {problem}.", f"Such as: {', '.join(queries[:5])[:200]}.")


def _answered(rows: list[QueryRow], labels: list[str], path: Path) -> dict[str, int]:
    """Map each query that has a right answer to its label. Refuse rows that disagree."""
    numbers = {label.casefold(): number for number, label in enumerate(labels)}
    judged: dict[tuple[str, str], bool] = {}
    queries: dict[str, int] = {}
    for line, label, query, is_answer in rows:
        if judged.setdefault((query, label), is_answer) != is_answer:
            problem = "an earlier row gives this query and label the opposite relevance"
            raise InputError(path, f"{problem}. Remove one.", line)
        number = numbers.get(label)
        if is_answer and number is not None and queries.setdefault(query, number) != number:
            raise InputError(path, "this query is also given for another label. Remove one.", line)
    return queries


def _mostly_wordless(queries: list[str]) -> list[str]:
    """Return the queries that are no words, if they are most. A few, such as 747, may be real."""
    wordless = [
        one for one in queries if not any(map(str.isalpha, one)) or _NOT_WORDS.fullmatch(one)
    ]
    return wordless if 2 * len(wordless) > len(queries) else []
