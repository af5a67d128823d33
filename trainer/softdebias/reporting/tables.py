"""The tables of a run, as cells that the terminal, TensorBoard, HTML and LaTeX all show."""

from dataclasses import dataclass, replace

from softdebias.evaluation.metrics import (
    BIAS,
    DETAIL,
    GROUPS,
    QUALITY,
    RESIDUAL,
    TASK,
    Metric,
    metric_of,
)
from softdebias.reporting.judging import GAP, ONE_SEED_THRESHOLD, is_clear, loss_text, share_text
from softdebias.reporting.summary import Estimate, Seeds, rows_by_name, rows_of, scored_metrics
from softdebias.results import HARD, Attribute, Results, Score, Scores, Verdict

FLOOR = "another seed"
_OUTCOME = Metric("outcome", "Verdict", DETAIL, None, None, "The sentences above give the reasons.")


@dataclass(frozen=True)
class Cell:
    text: str
    margin: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.margin}".rstrip()


@dataclass(frozen=True)
class Table:
    name: str  # for its file
    title: str
    metrics: list[Metric]
    rows: dict[str, list[Cell]]
    notes: list[str]


def cell(value: Estimate | None, sign: str = "") -> Cell:
    if value is None:
        return Cell("undefined")
    if value.by_construction:
        return Cell(f"{round(value.mean, 3) + 0.0:g}*")
    digits = 3 if abs(value.mean) < 10 else 2
    margin = "" if value.margin is None else f"±{value.margin:.{digits}f}"
    mean = round(value.mean, digits) + 0.0  # no negative zero
    return Cell(f"{mean:{sign}.{digits}f}{'†' if value.shared_evidence else ''}", margin)


def score_cell(score: Score) -> Cell:
    return cell(None if score.value is None else Estimate(score.value, None, score.by_construction))


def run_tables(results: Results) -> list[Table]:
    """The short one first. `details_table` has the scores that these leave out."""
    others = (
        _task_table(results),
        _main_table(results),
        _differences_table(results),
        _residual_table(results),
    )
    return [short_table(results), *filter(None, others)]


def short_table(results: Results) -> Table:
    """What decides, with the least biased variant first."""
    rows, verdict = rows_by_name(results.variants), results.verdict
    if not verdict:
        metrics = scored_metrics(results.variants, BIAS, DETAIL, QUALITY, TASK)
        main = [metric for metric in metrics if metric.compared or metric.key == GAP]
        table = _table_of("summary", "Main scores", results, main)
        return replace(table, notes=table.notes + _whose_bias(results))
    keys = [*verdict.deciding[:2], GAP, "direct_bias"]
    shown = [metric_of(key) for key in keys if any(row.estimate(key) for row in rows.values())]
    cells = {}
    for name, standing in verdict.standings.items():
        cells[name] = [
            cell(None) if standing.bias_left is None else Cell(*share_text(standing)),
            cell(None) if standing.quality_lost is None else Cell(*loss_text(standing)),
            *(Cell(cell(rows[name].estimate(metric.key)).text) for metric in shown),
            Cell(_outcome(rows[name], verdict)),
        ]
    columns = [metric_of("bias_left"), metric_of("quality_lost"), *shown, _OUTCOME]
    notes = [f"The budget for quality lost is {verdict.quality_budget:g}."]
    if any(row[-1].text == "doubtful" for row in cells.values()):
        notes.append("doubtful: its loss is over the budget, but its interval is not.")
    notes += legend(_scores(list(rows.values()), [metric_of("planted_bias"), *shown]))
    notes += _whose_bias(results)
    return Table("summary", "Ranking, the least biased first", columns, cells, notes)


def _whose_bias(results: Results) -> list[str]:
    if not results.class_field:
        return []
    return [
        f"Only a sweep's planted bias measures the field {results.class_field}. The other bias "
        f"scores are of the word set's attribute, {results.attribute.name}."
    ]


def details_table(results: Results) -> Table:
    metrics = scored_metrics(results.variants, DETAIL)
    signed = [with_sign(metric, results.attribute) for metric in metrics]
    return _table_of("details", "All other scores", results, signed)


def with_sign(metric: Metric, attribute: Attribute) -> Metric:
    for start, meaning in attribute.signs.items():
        if metric.key.startswith(start) and metric.better == "nearer 0":
            return replace(metric, title=f"{metric.title} (+: {meaning})")
    return metric


def with_control(test: Metric, scores: Scores) -> list[Metric]:
    key = test.key.replace("residual/", "control/")
    control = replace(metric_of(key), title="Its control")
    return [test, control] if key != test.key and key in scores else [test]


def _outcome(row: Seeds, verdict: Verdict) -> str:
    if row.first.is_baseline:
        return "baseline"
    if (standing := verdict.standings[row.name]).ruled_out:
        return "ruled out"
    if row.name in (verdict.winner, *verdict.tied):
        return "best" if row.name == verdict.winner else "tied"
    return "doubtful" if (standing.quality_lost or 0) > verdict.quality_budget else ""


def _table_of(name: str, title: str, results: Results, shown: list[Metric]) -> Table:
    rows = rows_of(results.variants)
    notes = legend(_scores(rows, shown))
    # The notes say why a score that no variant has is undefined.
    shown = [metric for metric in shown if any(row.estimate(metric.key) for row in rows)] or shown
    cells = {row.name: [cell(row.estimate(metric.key)) for metric in shown] for row in rows}
    if (seeds := max(len(row.runs) for row in rows)) > 1:
        notes.append(f"± 95% interval of the mean over {seeds} seeds.")
    for row in filter(lambda row: row.diverged, rows):
        notes.append(f"{row.name} diverged in {row.diverged} of {len(row.runs)} seeds.")
    return Table(name, title, shown, cells, notes)


def _main_table(results: Results) -> Table:
    groups = (group for group in GROUPS if group not in (TASK, RESIDUAL, DETAIL))
    table = _table_of(
        "scores", "Bias and quality", results, scored_metrics(results.variants, *groups)
    )
    for floor in rows_of(results.noise_floor):
        estimates = (floor.estimate(metric.key) for metric in table.metrics)
        table.rows[FLOOR + floor.first.suffix] = [cell(e) if e else Cell("") for e in estimates]
    if results.noise_floor:
        table.notes.append(f"{FLOOR}: the noise floor, between two baselines after alignment.")
    return table


def _task_table(results: Results) -> Table | None:
    shown = scored_metrics(results.variants, TASK)
    columns = [metric_of("task/accuracy"), *shown]
    return _table_of("task", "The downstream task", results, columns) if shown else None


def _residual_table(results: Results) -> Table | None:
    tests = scored_metrics(results.variants, RESIDUAL)
    if all(run.value(test.key) is None for run in results.variants for test in tests):
        return None
    shown = [column for test in tests for column in with_control(test, results.variants[0].scores)]
    table = _table_of("residual", "Bias that outlives a projection", results, shown)
    table.notes.append(f"Chance accuracy is {1 / results.classes:.2g}.")
    return table


def _differences_table(results: Results) -> Table | None:
    rows = rows_by_name(results.variants)
    if not results.verdict:
        return None
    compared = (metric for metric in scored_metrics(results.variants) if metric.compared)
    shown = [metric for metric in compared if any(r.estimate(metric.key) for r in rows.values())]
    has_hard = any(row.name == HARD + row.first.suffix for row in rows.values())

    def difference(row: Seeds, other: Seeds, key: str) -> Cell:
        value = row.difference_from(other, key)
        text = cell(value, "+")
        return Cell(f"({text.text})", text.margin) if value and not is_clear(value) else text

    cells = {}
    for row in rows.values():
        other = rows.get(HARD + row.first.suffix if has_hard else row.first.baseline)
        if other and other is not row and not row.diverged:
            cells[row.name] = [difference(row, other, metric.key) for metric in shown]
    rule = f"with one seed, it is under {ONE_SEED_THRESHOLD}"
    if any(row.runs[1:] for row in rows.values()):
        rule = "the 95% interval of the differences by seed includes 0"
    notes = [f"In brackets: no clear difference, since {rule}."]
    title = f"Difference from {'hard debiasing' if has_hard else 'the baseline'}"
    return Table("differences", title, shown, cells, notes) if cells else None


def _scores(rows: list[Seeds], shown: list[Metric]) -> list[Score]:
    runs = [run for row in rows for run in row.runs]
    return [run.scores[metric.key] for run in runs for metric in shown if metric.key in run.scores]


def legend(scores: list[Score]) -> list[str]:
    notes = []
    if any(score.by_construction for score in scores):
        notes.append("* by construction: the method forces this value, so it is no evidence.")
    if any(score.shared_evidence for score in scores):
        notes.append("† the method was given the labels that the bias was planted by.")
    if reasons := dict.fromkeys(s.note for s in scores if s.value is None and s.note):
        notes.append(f"Undefined: {'; '.join(reasons)}.")
    return notes
