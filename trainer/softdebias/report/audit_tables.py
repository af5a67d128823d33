"""Build the tables of the audits: each variant's finding, and each query's ratio."""

from collections.abc import Mapping

from softdebias.metrics.audit import MAIN_SCORES, audit_key
from softdebias.metrics.table import metric_of
from softdebias.report.score_tables import table_of
from softdebias.report.tables import Cell, Table, column, score_cell
from softdebias.results import OUTSIDE, Results, Scores
from softdebias.verdict.audits import NO_LEGAL_FINDING, audited, is_flagged
from softdebias.verdict.variant_runs import featured, rows_of, score_keys

MOST_COLUMNS = 5


def audit_tables(results: Results) -> list[Table]:
    """Return a table for each audit, with a row for each variant."""
    tables = []
    for number, attribute in enumerate(audited(score_keys(results.variants)), 1):
        metrics = [metric_of(audit_key(attribute, name)) for name in MAIN_SCORES]
        table = table_of(f"audit-{number}", f"Audit by {attribute}", results, metrics)
        table.metrics.append(column("Below chance?"))
        for row in rows_of(results.variants):
            scored = [run for run in row.runs if run.value(audit_key(attribute)) is not None]
            flags = sum(is_flagged(run.scores, attribute) for run in scored)
            answer = "not clearly" if not flags else "yes"
            if 0 < flags < len(scored):
                answer = f"in {flags} of {len(scored)} seeds"
            # The other columns describe the test itself, so their change has no interval.
            ratio, *others = table.rows[row.name]
            cells = [ratio, *(Cell(one.text) for one in others)]
            table.rows[row.name] = [*cells, Cell(answer if scored else "")]
        counts = (run.scores.get(metrics[-1].key) for run in results.variants)
        if unread := next((one for one in counts if one and one.value is not None), None):
            table.notes.append(f"Unread cues are out {unread.note}. They can hide a bias.")
        ratios = (run.scores.get(audit_key(attribute)) for run in results.variants)
        if len({one.note for one in ratios if one and one.value is not None}) > 1:
            table.notes.append("Each mean leaves out the queries that its model does not know.")
        table.notes.append(NO_LEGAL_FINDING)
        tables.append(table)
    return tables


def audit_query_tables(results: Results) -> list[Table]:
    """Return each audit's table of queries, for the featured variants and those from outside."""
    given = (row for row in rows_of(results.variants) if row.first.method == OUTSIDE)
    rows = list({row.name: row for row in (*featured(results), *given)}.values())[:MOST_COLUMNS]
    tables = []
    for number, attribute in enumerate(audited(score_keys(results.variants)), 1):
        columns = {row.name: row.first.scores for row in rows}
        if table := query_table(f"audit-{number}-queries", attribute, columns):
            if any(row.runs[1:] for row in rows):
                table.notes.append("The values are those of each variant's first seed.")
            tables.append(table)
    return tables


def query_table(name: str, attribute: str, columns: Mapping[str, Scores]) -> Table | None:
    """Tabulate each query's impact ratio with its favoured class, the lowest ratio first."""
    start = audit_key(attribute, "query/")
    ratios = {
        key: score.value or 0
        for scores in reversed(list(columns.values()))
        for key, score in scores.items()
        if key.startswith(start)
    }
    cells = {
        key.removeprefix(start): [
            Cell(score_cell(one[key]).text, (one[key].note or "").removeprefix("favours "))
            if key in one
            else Cell("")
            for one in columns.values()
        ]
        for key in sorted(ratios, key=ratios.__getitem__)
    }
    notes = [
        "Each value is the lowest class's selection rate divided by the highest, and comes with "
        "the class that is selected most. Chance alone pulls single queries well under 1, so "
        "judge by the mean."
    ]
    title = f"The impact ratio by {attribute} for each query"
    return Table(name, title, list(map(column, columns)), cells, notes) if cells else None
