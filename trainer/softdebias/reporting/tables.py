"""The tables of a run, as cells that the terminal, TensorBoard and HTML all show."""

from dataclasses import dataclass, replace

from softdebias.evaluation.metrics import DETAIL, GROUPS, RESIDUAL, Metric, metric_of
from softdebias.reporting.summary import Estimate, Seeds, rows_of, scored_metrics
from softdebias.reporting.verdict import standings, unbeaten
from softdebias.results import HARD, Results, Score, Scores

FLOOR = "another seed"


@dataclass(frozen=True)
class Cell:
    text: str
    margin: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    metrics: list[Metric]
    rows: dict[str, list[Cell]]
    notes: list[str]


def cell(value: Estimate | None, sign: str = "") -> Cell:
    if value is None:
        return Cell("undef.")
    if value.by_construction:
        return Cell(f"{round(value.mean, 3) + 0.0:g}*")
    digits = 3 if abs(value.mean) < 10 else 2
    margin = "" if value.margin is None else f"±{value.margin:.{digits}f}"
    return Cell(f"{value.mean:{sign}.{digits}f}{'†' if value.shared_evidence else ''}", margin)


def score_cell(score: Score) -> Cell:
    return cell(None if score.value is None else Estimate(score.value, None, score.by_construction))


def run_tables(results: Results) -> list[Table]:
    """The main table first. `details_table` has the scores that these leave out."""
    tables = [_main_table(results), _differences_table(results), _residual_table(results)]
    return [table for table in tables if table is not None]


def details_table(results: Results) -> Table:
    return _table_of("All other scores", results, DETAIL)


def _table_of(title: str, results: Results, *groups: str) -> Table:
    rows, shown = rows_of(results.variants), scored_metrics(results.variants, *groups)
    cells = {row.name: [cell(row.estimate(metric.key)) for metric in shown] for row in rows}
    return Table(title, shown, cells, _legend(rows, shown))


def _main_table(results: Results) -> Table:
    table = _table_of("All variants", results, *(g for g in GROUPS if g not in (RESIDUAL, DETAIL)))
    table.notes.append("WEAT: means of the first two families. The report has all other scores.")
    if results.noise_floor:
        floor = Seeds(FLOOR, results.noise_floor)
        estimates = (floor.estimate(metric.key) for metric in table.metrics)
        table.rows[FLOOR] = [cell(value) if value else Cell("") for value in estimates]
        table.notes.append(f"{FLOOR}: the noise floor, between two baselines after alignment.")
    return table


def _residual_table(results: Results) -> Table | None:
    rows, tests = rows_of(results.variants), scored_metrics(results.variants, RESIDUAL)
    ranked = standings(results) if results.noise_floor else {}
    if not ranked and not any(rows[-1].estimate(test.key) for test in tests):
        return None
    columns = [column for test in tests for column in with_control(test, rows[0].first.scores)]
    front, totals = unbeaten(ranked), ("bias_left", "quality_lost") if ranked else ()
    cells = {}
    for row in rows:
        values = ranked[row.name].values if row.name in ranked else {}
        cells[f"{row.name} +" if row.name in front else row.name] = [
            *(cell(row.estimate(column.key)) for column in columns),
            *(score_cell(Score(values.get(key))) for key in totals),
        ]
    notes = [
        f"Labels come from another seed's baseline. Chance accuracy is {1 / results.classes:.2g}.",
        "(ctrl), the control: the same test for a random direction, after projecting it out.",
    ]
    if ranked:
        notes.append("+ no other variant has both less bias left and less quality lost.")
    shown = [*columns, *map(metric_of, totals)]
    return Table("Residual bias", shown, cells, notes + _legend(rows, columns))


def with_control(test: Metric, scores: Scores) -> list[Metric]:
    key = test.key.replace("residual/", "control/")
    control = replace(test, key=key, title="Its control", heading="(ctrl)")
    return [test, control] if key != test.key and key in scores else [test]


def _differences_table(results: Results) -> Table | None:
    rows = rows_of(results.variants)
    hard = next((row for row in rows if row.name == HARD), None)
    if hard is None or len(hard.runs) < 2:
        return None
    shown = [metric for metric in scored_metrics(results.variants) if metric.compared]

    def difference(row: Seeds, metric: Metric) -> Cell:
        value = row.difference_from(hard, metric.key)
        return Cell("~") if value and not value.is_clear_of_zero else cell(value, "+")

    cells = {
        row.name: [difference(row, metric) for metric in shown]
        for row in rows
        if row.first.method == "soft" and all(run.scores for run in row.runs)
    }
    notes = ["~ no clear difference: the 95% interval of the paired differences includes 0."]
    notes += [f"{m.title} is by construction for hard." for m in shown if hard.is_forced(m.key)]
    return Table("Difference from hard debiasing", shown, cells, notes)


def _legend(rows: list[Seeds], shown: list[Metric]) -> list[str]:
    runs = [run for row in rows for run in row.runs]
    notes = legend([run.scores[m.key] for run in runs for m in shown if m.key in run.scores])
    if len(rows[0].runs) > 1:
        notes.append(f"± 95% interval of the mean over {len(rows[0].runs)} seeds.")
    for row in rows:
        if diverged := sum(not run.scores for run in row.runs):
            notes.append(f"{row.name} diverged in {diverged} of {len(row.runs)} seeds.")
    return notes


def legend(scores: list[Score]) -> list[str]:
    notes = []
    if any(score.by_construction for score in scores):
        notes.append("* by construction: the method forces this value, so it is no evidence.")
    if any(score.shared_evidence for score in scores):
        notes.append("† the method was given the labels that the bias was planted by.")
    if reasons := dict.fromkeys(s.note for s in scores if s.value is None and s.note):
        notes.append(f"undef. is undefined: {'; '.join(reasons)}.")
    return notes
