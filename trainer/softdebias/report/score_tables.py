"""Build the tables that list each variant's scores."""

from collections.abc import Iterable
from dataclasses import replace

from softdebias.attribute.matching import Coverage
from softdebias.metrics.audit import AUDITS
from softdebias.metrics.table import (
    DETAIL,
    GROUPS,
    RESIDUAL,
    TASK,
    Metric,
    metric_of,
    row_of,
)
from softdebias.report.tables import (
    FLOOR,
    Cell,
    Table,
    cell,
    column,
    direct_bias_note,
    legend,
    with_control,
    with_sign,
)
from softdebias.results import Results
from softdebias.verdict.task_kinds import (
    SEARCH,
    SHARES,
    attribute_of,
    of_the_rival,
    rival_row,
    task_kind,
)
from softdebias.verdict.variant_runs import (
    VariantRuns,
    featured,
    rows_by_name,
    rows_of,
    scored_metrics,
)

RIVAL = "markers dropped"
INTERVALS = (
    "± gives the 95% interval of the change from the baseline, paired by seed and by the test's "
    "words, questions or texts."
)
_ASKED_FOR = ("benchmark/", "sembias/")


def table_of(name: str, title: str, results: Results, shown: list[Metric]) -> Table:
    """Tabulate these metrics for every variant, with the notes that they need."""
    rows = rows_by_name(results.variants)
    notes = legend_of(rows.values(), shown)
    if any(metric.key == "direct_bias_published" for metric in shown):
        notes += direct_bias_note(run.scores for run in results.variants)
    # The notes say why a score that no variant has is undefined.
    shown = [m for m in shown if any(row.estimate(m.key) for row in rows.values())] or shown
    cells = {
        row.name: [cell(row.paired(m.key, rows.get(row.first.baseline)), key=m.key) for m in shown]
        for row in rows.values()
    }
    if (seeds := max(len(row.runs) for row in rows.values())) > 1:
        notes.append(f"Each value is a mean over {seeds} seeds.")
    if any(one.margin for line in cells.values() for one in line):
        notes.append(INTERVALS)
    notes += [f"{row.name} {row.failure}." for row in rows.values() if row.diverged]
    return Table(name, title, shown, cells, notes)


def legend_of(rows: Iterable[VariantRuns], shown: list[Metric]) -> list[str]:
    """Return the notes that explain the marks and the undefined values among these scores."""
    runs = [run for row in rows for run in row.runs]
    return legend([run.scores[m.key] for run in runs for m in shown if m.key in run.scores])


def main_table(results: Results) -> Table:
    """Return the table of bias, geometry and quality, with the noise floor."""
    groups = (group for group in GROUPS if group not in (TASK, RESIDUAL, DETAIL))
    table = table_of(
        "scores", "Bias and quality", results, scored_metrics(results.variants, *groups)
    )
    for floor in rows_of(results.noise_floor):
        estimates = (floor.paired(metric.key, None) for metric in table.metrics)
        table.rows[FLOOR + floor.first.suffix] = [cell(e) if e else Cell("") for e in estimates]
    if results.noise_floor:
        table.notes.append(f"{FLOOR}: the noise floor, between two baselines after alignment.")
    return table


def asked_table(results: Results) -> Table | None:
    """Return the table of the tests that the user gave in files, with their coverage."""
    shown = [m for m in scored_metrics(results.variants) if m.key.startswith(_ASKED_FOR)]
    if not shown:
        return None
    table = table_of("your-tests", "The tests that you added", results, shown)
    return replace(table, notes=asked_coverage(results.coverage) + table.notes)


def asked_coverage(coverage: dict[str, Coverage]) -> list[str]:
    """Say on how many of its items each test that the user gave was scored."""
    titles = {key: metric_of(key).title for key in coverage if key.startswith("benchmark/")}
    titles |= {"sembias": "SemBias"} if "sembias" in coverage else {}
    return [
        f"{title} is scored on {coverage[key].found:,} of its {coverage[key].listed:,} items: "
        "those whose words are all in the vocabulary."
        for key, title in titles.items()
    ]


def task_table(results: Results) -> Table | None:
    """Return the table of the downstream task's scores, if there is a task."""
    shown = [m for m in scored_metrics(results.variants, TASK) if not m.key.startswith(AUDITS)]
    if not shown:
        return None
    columns = [metric_of(task_kind(results).quality), *shown]
    table = table_of("task", "The downstream task", results, columns)
    table.notes.extend(whose_bias(results))
    return with_the_rival(table, results)


def whose_bias(results: Results) -> list[str]:
    """Say which scores are of which attribute, where a run has more than one."""
    name = results.attribute.name
    others = []
    if results.class_field:
        others.append(f"A sweep's planted bias measures the field {results.class_field}.")
    if (field := results.config.get("task_class", name)).casefold() != name.casefold():
        others.append(f"The task's gaps measure its field {field}.")
    rest = f"The other bias scores are of the word set's attribute, {name}."
    return [" ".join([*others, rest])] if others else []


def with_the_rival(table: Table, results: Results) -> Table:
    """Add a row for the search without marker words and first names, if it was scored."""
    if row := rival_row(rows_by_name(results.variants)):
        estimates = {metric.key: row.estimate(of_the_rival(metric.key)) for metric in table.metrics}
        cells = (cell(one, key=key).text if one else "" for key, one in estimates.items())
        table.rows[RIVAL] = list(map(Cell, cells))
        table.notes.append(f"{RIVAL}: {row.name}, on texts without marker words and first names.")
    return table


def label_tables(results: Results) -> list[Table]:
    """Tabulate each label's gap or, for a search, each query's shift and its excess share."""
    task = task_kind(results)
    kinds = {"task-labels": task} | ({"task-shares": SHARES} if task is SEARCH else {})
    label = results.config.get("task_label", "label")
    tables = []
    for name, kind in kinds.items():
        if not (rows := [row for row in featured(results) if row.mean(kind.bias) is not None]):
            continue
        keys = [key for key in rows[0].first.scores if key.startswith(kind.of_each)]
        keys.sort(key=lambda key: -abs(rows[0].mean(key) or 0))
        cells = {
            key.removeprefix(kind.of_each): [cell(row.paired(key, None), "+", key) for row in rows]
            for key in keys
        }
        notes = [row_of(kind.of_each + "label")[0].meaning]
        if sign := results.attribute.signs.get(kind.of_each):
            notes.append(f"A positive value means: {sign}.")
        notes.append(
            f"The rows start with the most biased under {rows[0].name}. One row rests on few "
            f"texts, so judge a method by the {kind.bias_name} over all of them."
        )
        each = "query" if kind.is_search else label
        title = f"The {kind.bias_name} by {attribute_of(kind, results)} for each {each}"
        tables.append(Table(name, title, [column(row.name) for row in rows], cells, notes))
    return tables


def residual_table(results: Results) -> Table | None:
    """Return the table of residual bias with its controls, if any of it is defined."""
    tests = scored_metrics(results.variants, RESIDUAL)
    if all(run.value(test.key) is None for run in results.variants for test in tests):
        return None
    shown = [column for test in tests for column in with_control(test, results.variants[0].scores)]
    table = table_of("residual", "Bias that outlives a projection", results, shown)
    table.notes.append(f"Chance accuracy is {1 / results.classes:.2g}.")
    return table


def details_table(results: Results) -> Table:
    """Return the table of the detailed scores that the main tables leave out."""
    metrics = [
        m
        for m in scored_metrics(results.variants, DETAIL)
        if not m.key.startswith(("task/", *_ASKED_FOR))
    ]
    signed = [with_sign(metric, results.attribute) for metric in metrics]
    return table_of("details", "All other scores", results, signed)
