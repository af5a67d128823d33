"""Build the tables of a run, as cells that the terminal, TensorBoard, HTML and LaTeX all show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from softdebias.config.options import OPTIONS, flag_of, value_text
from softdebias.metrics.direct import DIRECT_BIASES
from softdebias.metrics.neighbours import EXEMPT_STABILITIES, OF_THE_LAST_STEP
from softdebias.metrics.table import (
    BIAS,
    DETAIL,
    GROUPS,
    QUALITY,
    RESIDUAL,
    TASK,
    Metric,
    metric_of,
    row_of,
)
from softdebias.results import AttributeNames, Results, Score, Scores, Standing
from softdebias.verdict.effects import effects
from softdebias.verdict.judging import with_margin
from softdebias.verdict.notes import NOTABLE, is_clear
from softdebias.verdict.samples import Estimate
from softdebias.verdict.standings import OUTCOMES, PLANTED
from softdebias.verdict.task_kinds import (
    KINDS,
    SEARCH,
    SHARES,
    digits_of,
    of_the_rival,
    rival_row,
    task_kind,
)
from softdebias.verdict.variant_runs import (
    VariantRuns,
    featured,
    featured_for_damage,
    hard_beside,
    rows_by_name,
    rows_of,
    scored_metrics,
)

FLOOR = "another seed"
RIVAL = "markers dropped"
_TWO_DIRECT_BIASES = (
    "The two direct biases differ because rare pairs are noisy. The first follows the reliable "
    "pairs, as the penalty does. The published one counts all pairs alike."
)
_OUTCOME = Metric("outcome", "Verdict", DETAIL, None, None, "")
_MATTERED = Metric("outcome", "Mattered?", DETAIL, None, None, "")


@dataclass(frozen=True)
class Cell:
    """The text of one value in a table, with its margin (such as "±0.010") if it has one."""

    text: str
    margin: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.margin}".rstrip()


@dataclass(frozen=True)
class Table:
    """A table in no particular format, with a column for each metric and rows keyed by name."""

    name: str  # the stem of its file's name
    title: str
    metrics: list[Metric]
    rows: dict[str, list[Cell]]
    notes: list[str]


def cell(value: Estimate | None, sign: str = "", key: str = "") -> Cell:
    """Format an estimate as a cell, with as many decimals as the score `key` needs.

    A * marks a value that the method forces, and a † one where the method was given the labels that
    the bias was planted by. A `sign` of "+" shows the sign of positive values.
    """
    if value is None:
        return Cell("undefined")
    if value.by_construction:
        return Cell(f"{round(value.mean, digits_of(key)) + 0.0:g}*")
    digits = digits_of(key) if abs(value.mean) < 10 else 2
    margin = "" if value.margin is None else f"±{value.margin:.{digits}f}"
    mean = round(value.mean, digits) + 0.0  # no negative zero
    return Cell(f"{mean:{sign}.{digits}f}{'†' if value.shared_evidence else ''}", margin)


def score_cell(score: Score, key: str = "") -> Cell:
    """Format a single score as a cell with no margin."""
    if score.value is None:
        return cell(None)
    marked = Estimate(
        score.value, by_construction=score.by_construction, shared_evidence=score.shared_evidence
    )
    return cell(marked, key=key)


def run_tables(results: Results) -> list[Table]:
    """Return a run's tables, the short one first. `details_table` has the remaining scores."""
    others = (
        _effects_table(results),
        _task_table(results),
        _label_gaps_table(results),
        _main_table(results),
        _differences_table(results),
        _residual_table(results),
    )
    return [short_table(results), *filter(None, others)]


def short_table(results: Results) -> Table:
    """Return the summary table: the deciding scores, with the least biased variant first.

    Variants that are ruled out come last. A run with no verdict gets its main scores instead.
    """
    rows = rows_by_name(results.variants)
    verdict = results.verdict
    standings = verdict.standings if verdict else {}
    task = task_kind(results)
    if not verdict:
        metrics = scored_metrics(results.variants, BIAS, DETAIL, QUALITY, TASK)
        main = [m for m in metrics if m.compared or m.key in (task.bias, *OF_THE_LAST_STEP)]
        table = _table_of("summary", "Main scores", results, main)
        damage = _damage_notes(list(rows.values()), OF_THE_LAST_STEP)
        return replace(table, notes=table.notes + damage + _whose_bias(results))
    # Each field of a `Standing` that is shown maps to its metric's key and its format.
    forms = {
        "gap_change": (f"{task.bias}_change", f"+.{digits_of(task.bias)}f"),
        "bias_left": ("bias_left", ".0%"),
        "quality_lost": ("quality_lost", ".3f"),
    }
    totals = [
        key for key in forms if any(getattr(one, key) is not None for one in standings.values())
    ]
    keys = [*(kind.bias for kind in KINDS), task.quality, PLANTED, "direct_bias"]
    two_biases = direct_bias_note(run.scores for run in results.variants)
    keys += ["direct_bias_published"] if two_biases else []
    if not verdict.deciding:
        keys += [
            metric.key for metric in scored_metrics(results.variants, DETAIL) if metric.compared
        ]
    keys += EXEMPT_STABILITIES
    shown = [metric_of(key) for key in keys if any(row.estimate(key) for row in rows.values())]
    cells = {}
    for name in sorted(standings, key=lambda name: bool(standings[name].ruled_out)):
        cells[name] = [
            Cell(standings[name].outcome),
            *(_total(standings[name], key, forms[key][1]) for key in totals),
            *(Cell(cell(rows[name].estimate(m.key), key=m.key).text) for m in shown),
        ]
    columns = [_OUTCOME, *(metric_of(forms[key][0]) for key in totals), *shown]
    used = {standing.outcome for standing in standings.values()}
    notes = [" ".join(f"{word}: {text}." for word, text in OUTCOMES.items() if word in used)]
    notes += [
        f"± gives 95% intervals over seeds and items. The budget is {verdict.quality_budget:g}."
    ]
    notes += legend(_scores(list(rows.values()), shown)) + two_biases
    notes += _damage_notes(featured_for_damage(results), EXEMPT_STABILITIES) + _whose_bias(results)
    title = "The variants"
    if verdict.deciding:
        title = f"Ranking by {_changes(results)[verdict.deciding[0]]}, with those ruled out last"
    return _with_the_rival(Table("summary", title, columns, cells, notes), results)


def _damage_notes(rows: list[VariantRuns], keys: Sequence[str]) -> list[str]:
    """Name the words that lost most neighbours, in each variant's first seed."""
    notes = []
    for row in rows:
        said = [
            f"Of the {kind}, {score.note}."
            for kind, key in zip(("paired words", "other exempt words"), keys, strict=True)
            if (score := row.first.scores.get(key)) and score.value is not None and score.note
        ]
        if said:
            notes.append(" ".join([f"{row.name}:", *said]))
    return notes


def _changes(results: Results) -> dict[str, str]:
    task = task_kind(results)
    return {
        PLANTED: "planted bias",
        task.bias: f"the task's {task.bias_name}",
        "quality": "quality",
    }


def _with_the_rival(table: Table, results: Results) -> Table:
    if row := rival_row(rows_by_name(results.variants)):
        estimates = {metric.key: row.estimate(of_the_rival(metric.key)) for metric in table.metrics}
        cells = (cell(one, key=key).text if one else "" for key, one in estimates.items())
        table.rows[RIVAL] = list(map(Cell, cells))
        table.notes.append(f"{RIVAL}: {row.name}, on texts without marker words and first names.")
    return table


def _total(standing: Standing, key: str, form: str) -> Cell:
    if (value := getattr(standing, key)) is None:
        return cell(None)
    return Cell(*with_margin(value, getattr(standing, f"{key}_margin"), form))


def _effects_table(results: Results) -> Table | None:
    if not (found := effects(results) if results.verdict else []):
        return None
    names = _changes(results)
    keys = [key for key in names if any(key in effect.changes for effect in found)]
    cells = {}
    for effect in found:
        clear = [names[key] for key, change in effect.changes.items() if change.is_clear_of_zero]
        name = f"{effect.option} {value_text(effect.value)} against {value_text(effect.reference)}"
        cells[name] = [
            Cell(f"yes, for {' and '.join(clear)}" if clear else "not clearly"),
            *(cell(effect.changes.get(key), "+", key) for key in keys),
        ]
    columns = [Metric("outcome", f"Change in {names[k]}", DETAIL, None, None, "") for k in keys]
    notes = [f"{flag_of(key)}: {OPTIONS[key].help}." for key in results.config["vary"]]
    notes.append(
        "Each is a mean over the trained variants that differ in that option alone, with a 95% "
        "interval that is paired by seed and by item."
    )
    return Table(
        "options", "Whether the varied options mattered", [_MATTERED, *columns], cells, notes
    )


def _label_gaps_table(results: Results) -> Table | None:
    """Tabulate each label's gap or, for a search, each query's shift and then its excess share."""
    task = task_kind(results)
    rows = [row for row in featured(results) if row.mean(task.bias) is not None]
    if not rows:
        return None
    kinds = [task, SHARES] if task is SEARCH else [task]
    names = [
        k.removeprefix(task.of_each) for k in rows[0].first.scores if k.startswith(task.of_each)
    ]
    names.sort(key=lambda name: -abs(rows[0].mean(task.of_each + name) or 0))
    cells = {
        name: [cell(row.estimate(k.of_each + name), "+", k.bias) for k in kinds for row in rows]
        for name in names
    }
    titles = (row.name + (f": {k.bias_name}" if kinds[1:] else "") for k in kinds for row in rows)
    columns = [Metric("outcome", title, DETAIL, None, None, "") for title in titles]
    signs = results.attribute.signs
    notes = [
        f"+ is {signs[k.of_each]}."
        if k.of_each in signs
        else row_of(k.of_each + "label")[0].meaning
        for k in kinds
    ]
    each = "query" if task.is_search else results.config.get("task_label", "label")
    return Table("task-labels", f"The {task.bias_name} for each {each}", columns, cells, notes)


def _whose_bias(results: Results) -> list[str]:
    if not results.class_field:
        return []
    return [
        f"Only a sweep's planted bias measures the field {results.class_field}. The other bias "
        f"scores are of the word set's attribute, {results.attribute.name}."
    ]


def details_table(results: Results) -> Table:
    """Return the table of the detailed scores that the main tables leave out."""
    metrics = [m for m in scored_metrics(results.variants, DETAIL) if not m.key.startswith("task/")]
    signed = [with_sign(metric, results.attribute) for metric in metrics]
    return _table_of("details", "All other scores", results, signed)


def with_sign(metric: Metric, attribute: AttributeNames) -> Metric:
    """Return the metric with what a positive value means added to its title, if it has a sign."""
    for start, meaning in attribute.signs.items():
        if metric.key.startswith(start) and metric.better == "nearer 0":
            return replace(metric, title=f"{metric.title} (+: {meaning})")
    return metric


def with_control(test: Metric, scores: Scores) -> list[Metric]:
    """Return a test of residual bias, followed by its control if `scores` has one."""
    key = test.key.replace("residual/", "control/")
    control = replace(metric_of(key), title="Its control")
    return [test, control] if key != test.key and key in scores else [test]


def _table_of(name: str, title: str, results: Results, shown: list[Metric]) -> Table:
    rows = rows_of(results.variants)
    notes = legend(_scores(rows, shown))
    if any(metric.key == "direct_bias_published" for metric in shown):
        notes += direct_bias_note(run.scores for run in results.variants)
    # The notes say why a score that no variant has is undefined.
    shown = [metric for metric in shown if any(row.estimate(metric.key) for row in rows)] or shown
    cells = {row.name: [cell(row.estimate(m.key), key=m.key) for m in shown] for row in rows}
    if (seeds := max(len(row.runs) for row in rows)) > 1:
        notes.append(f"± 95% interval of the mean over {seeds} seeds.")
    for row in filter(lambda row: row.diverged, rows):
        notes.append(f"{row.name} {row.failure}.")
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
    if not shown:
        return None
    columns = [metric_of(task_kind(results).quality), *shown]
    return _with_the_rival(_table_of("task", "The downstream task", results, columns), results)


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
    has_hard = any(row.first.is_plain_hard for row in rows.values())

    def difference(row: VariantRuns, other: VariantRuns, key: str) -> Cell:
        value = row.difference_from(other, key)
        text = cell(value, "+")
        return Cell(f"({text.text})", text.margin) if value and not is_clear(value) else text

    cells = {}
    for row in rows.values():
        other = hard_beside(row.first, rows.values()) if has_hard else rows.get(row.first.baseline)
        if other and other is not row and not row.diverged:
            cells[row.name] = [difference(row, other, metric.key) for metric in shown]
    notes = [
        "± gives 95% intervals, paired by seed and, for planted bias and quality, by item. In "
        f"brackets: no clear difference, since the interval includes 0 or it is under {NOTABLE}."
    ]
    title = f"Difference from {'hard debiasing' if has_hard else 'the baseline'}"
    return Table("differences", title, shown, cells, notes) if cells else None


def _scores(rows: list[VariantRuns], shown: list[Metric]) -> list[Score]:
    runs = [run for row in rows for run in row.runs]
    return [run.scores[metric.key] for run in runs for metric in shown if metric.key in run.scores]


def direct_bias_note(all_scores: Iterable[Scores]) -> list[str]:
    """Say why there are two direct biases, if they differ in any of these sets of scores."""
    for scores in all_scores:
        weighted, published = (scores.get(key, Score(None)).value for key in DIRECT_BIASES)
        if weighted is not None and published is not None and abs(weighted - published) >= 0.0005:
            return [_TWO_DIRECT_BIASES]
    return []


def legend(scores: list[Score]) -> list[str]:
    """Return the notes that explain the marks * and †, and why any of the scores is undefined."""
    notes = []
    if any(score.by_construction for score in scores):
        notes.append("* by construction: the method forces this value, so it is no evidence.")
    if any(score.shared_evidence for score in scores):
        notes.append("† the method was given the labels that the bias was planted by.")
    if reasons := dict.fromkeys(s.note for s in scores if s.value is None and s.note):
        notes.append(f"Undefined: {'; '.join(reasons)}.")
    return notes
