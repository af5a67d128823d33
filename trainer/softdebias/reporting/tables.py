"""The tables of a run, as cells that the terminal, TensorBoard and HTML all show."""

from dataclasses import dataclass

from softdebias.reporting.metrics import (
    BIAS_LEFT,
    GEOMETRY,
    QUALITY_LOST,
    Metric,
    compared_metrics,
    main_metrics,
    residual_metrics,
)
from softdebias.reporting.summary import Estimate, Row, rows_of, score_keys
from softdebias.reporting.verdict import standings, unbeaten
from softdebias.results import HARD, Results, Score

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
    return Cell(f"{value.mean:{sign}.{digits}f}", margin)


def score_cell(score: Score) -> Cell:
    return cell(None if score.value is None else Estimate(score.value, None, score.by_construction))


def run_tables(results: Results) -> list[Table]:
    """The main table comes last, where a terminal leaves it in view."""
    tables = [_residual_table(results), _differences_table(results), _main_table(results)]
    return [table for table in tables if table is not None]


def _main_table(results: Results) -> Table:
    metrics = main_metrics(score_keys(results.variants))
    rows = rows_of(results.variants)
    cells = {row.name: [cell(row.estimate(metric.key)) for metric in metrics] for row in rows}
    notes = ["WEAT: mean absolute statistic and effect size (ddof 0) of each family of tests."]
    if results.noise_floor:
        floor = Row(FLOOR, results.noise_floor)
        cells[FLOOR] = [cell(floor.estimate(m.key)) if m in GEOMETRY else Cell("") for m in metrics]
        notes.append(f"{FLOOR}: the noise floor, between two baselines after alignment.")
    return Table("All variants", metrics, cells, notes + _legend(rows, metrics))


def _residual_table(results: Results) -> Table | None:
    rows, metrics = rows_of(results.variants), residual_metrics()
    ranked = standings(results) if results.command == "sweep" else {}
    if not ranked and rows[-1].estimate(metrics[0].key) is None:
        return None
    front = unbeaten(ranked)
    cells = {}
    for row in rows:
        name = f"{row.name} +" if row.name in front else row.name
        cells[name] = [cell(row.estimate(metric.key)) for metric in metrics]
        if ranked:
            values = ranked[row.name].values.values() if row.name in ranked else (None, None)
            cells[name] += [cell(None if v is None else Estimate(v, None)) for v in values]
    notes = [
        f"Labels come from another seed's baseline. Chance accuracy is {1 / results.classes:.2g}.",
        "(ctrl): the same test for a random direction, after projecting that direction out.",
        *(["+ no other variant has both less bias left and less quality lost."] if ranked else []),
        *_legend(rows, metrics),
    ]
    return Table("Residual bias", metrics + [BIAS_LEFT, QUALITY_LOST] * bool(ranked), cells, notes)


def _differences_table(results: Results) -> Table | None:
    rows = rows_of(results.variants)
    hard = next((row for row in rows if row.name == HARD), None)
    if hard is None or len(hard.runs) < 2:
        return None
    metrics = compared_metrics(score_keys(results.variants))

    def difference(row: Row, metric: Metric) -> Cell:
        value = row.difference_from(hard, metric.key)
        return Cell("~") if value and not value.is_clear_of_zero else cell(value, "+")

    cells = {
        row.name: [difference(row, metric) for metric in metrics]
        for row in rows
        if row.first.method == "soft" and all(run.scores for run in row.runs)
    }
    notes = ["~ no clear difference: the 95% interval of the paired differences includes 0."]
    notes += [f"{m.title} is by construction for hard." for m in metrics if hard.is_forced(m.key)]
    return Table("Difference from hard debiasing", metrics, cells, notes)


def _legend(rows: list[Row], metrics: list[Metric]) -> list[str]:
    runs = [run for row in rows for run in row.runs]
    notes = legend([run.scores[m.key] for run in runs for m in metrics if m.key in run.scores])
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
    if reasons := dict.fromkeys(s.note for s in scores if s.value is None and s.note):
        notes.append(f"undef. is undefined: {'; '.join(reasons)}.")
    return notes
