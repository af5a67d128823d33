"""Build the tables of paired differences: between variants, and between an option's values."""

from softdebias.config.options import OPTIONS, flag_of, value_text
from softdebias.metrics.table import (
    BIAS,
    QUALITY,
    TASK,
    metric_of,
)
from softdebias.report.tables import Cell, Table, cell, column
from softdebias.results import Results
from softdebias.verdict.effects import effects
from softdebias.verdict.notes import NOTABLE, is_clear
from softdebias.verdict.samples import Estimate
from softdebias.verdict.standings import Ranking
from softdebias.verdict.task_kinds import (
    KINDS,
    task_bias_name,
    task_kind,
)
from softdebias.verdict.variant_runs import (
    PLANTED,
    VariantRuns,
    hard_beside,
    rows_by_name,
    scored_metrics,
    untouched_beside,
)
from softdebias.verdict.wording import with_margin


def against_hard_table(results: Results) -> Table | None:
    """Tabulate each variant's difference from hard debiasing, or without it, from the baseline."""
    if not (verdict := results.verdict):
        return None
    rows = rows_by_name(results.variants)
    others = {name: hard_beside(row.first, rows, verdict.standings) for name, row in rows.items()}
    if any(others.values()):
        return _differences("differences", "hard debiasing", results, others)
    others = {name: rows.get(row.first.baseline) for name, row in rows.items()}
    return _differences("differences", "the baseline", results, others)


def against_untouched_table(results: Results) -> Table | None:
    """Tabulate each variant's difference from the vectors of --init, if the run started so."""
    rows = rows_by_name(results.variants)
    others = {name: untouched_beside(row.first, rows) for name, row in rows.items()}
    # The other groups' scores are themselves taken against the baseline.
    groups = TASK, BIAS, QUALITY
    return _differences("against-untouched", "the untouched vectors", results, others, *groups)


def _differences(
    name: str, what: str, results: Results, others: dict[str, VariantRuns | None], *groups: str
) -> Table | None:
    """Tabulate the main scores of each variant, less those of its counterpart in `others`."""
    rows = rows_by_name(results.variants)
    pairs = [
        (row, other)
        for row in rows.values()
        if (other := others[row.name]) and other.name != row.name and not row.diverged
    ]
    if not (pairs and results.verdict):
        return None
    ranking = Ranking(results, results.verdict.quality_budget)
    biases = [kind.bias for kind in KINDS]
    metrics = [
        m for m in scored_metrics(results.variants, *groups) if m.compared or m.key in biases
    ]
    metrics = [metric for metric in metrics if metric.key != PLANTED]  # its share stands for it
    metrics.sort(key=lambda metric: metric.key not in biases)
    shown = [m for m in metrics if any(row.difference_from(other, m.key) for row, other in pairs)]
    cells = {row.name: [_difference(row, other, m.key) for m in shown] for row, other in pairs}
    if ranking.deciding == PLANTED:
        shown.insert(0, metric_of("bias_left"))
        for row, other in pairs:
            cells[row.name].insert(0, _share_difference(ranking, row.name, other.name))
    names = ", ".join(dict.fromkeys(other.name for _, other in pairs))
    notes = [
        f"Each value is the variant's score less that of {names}, so a negative one is a lower "
        "score. ± gives its 95% interval, paired by seed and by the test's words, questions or "
        "texts.",
        f"A value in brackets is no clear difference: its interval includes 0, or it has no "
        f"interval and is under {NOTABLE}.",
    ]
    if any("*" in one.text for line in cells.values() for one in line):
        notes.append("* one of the two methods forces its score, so the difference is no evidence.")
    return Table(name, f"Difference from {what}", shown, cells, notes)


def _difference(row: VariantRuns, other: VariantRuns, key: str) -> Cell:
    if not (value := row.difference_from(other, key)):
        return cell(None)
    shown = cell(value, "+", key)
    mark = "*" if row.is_forced(key) or other.is_forced(key) else ""
    return _bracketed(Cell(shown.text + mark, shown.margin), value)


def _share_difference(ranking: Ranking, name: str, other: str) -> Cell:
    is_ranked = name in ranking.biases and other in ranking.biases
    if not (is_ranked and (value := ranking.difference(name, other))):
        return cell(None)
    return _bracketed(Cell(*with_margin(value.mean, value.margin, "+.0%")), value)


def _bracketed(shown: Cell, value: Estimate) -> Cell:
    return shown if is_clear(value) else Cell(f"({shown.text})", shown.margin)


def effects_table(results: Results) -> Table | None:
    """Tabulate whether each option of --vary mattered."""
    if not (found := effects(results) if results.verdict else []):
        return None
    names = subject_names(results)
    keys = [key for key in names if any(key in effect.changes for effect in found)]
    cells = {}
    for effect in found:
        clear = [names[key] for key, change in effect.changes.items() if change.is_clear_of_zero]
        name = f"{effect.option} {value_text(effect.value)} against {value_text(effect.reference)}"
        cells[name] = [
            Cell(f"yes, for {' and '.join(clear)}" if clear else "not clearly"),
            *(cell(effect.changes.get(key), "+", key) for key in keys),
        ]
    columns = [column(f"Change in {names[k]}") for k in keys]
    notes = [f"{flag_of(key)}: {OPTIONS[key].help}." for key in results.config["vary"]]
    notes.append(
        "Each is a mean over the trained variants that differ in that option alone, with a 95% "
        "interval that is paired by seed and by item."
    )
    return Table(
        "options",
        "Whether the varied options mattered",
        [column("Mattered?"), *columns],
        cells,
        notes,
    )


def subject_names(results: Results) -> dict[str, str]:
    """Return what a sentence calls each score that can decide, and the quality tests together."""
    task = task_kind(results)
    return {
        PLANTED: "planted bias",
        task.bias: task_bias_name(results),
        "quality": "quality",
    }
