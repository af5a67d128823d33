"""Gather the tables of a run, and build the summary that leads them."""

from collections.abc import Sequence
from dataclasses import replace

from softdebias.metrics.neighbours import EXEMPT_STABILITIES, OF_THE_LAST_STEP
from softdebias.metrics.table import (
    BIAS,
    DETAIL,
    QUALITY,
    TASK,
    metric_of,
)
from softdebias.report.audit_tables import audit_query_tables, audit_tables
from softdebias.report.difference_tables import (
    against_hard_table,
    against_untouched_table,
    effects_table,
    subject_names,
)
from softdebias.report.score_tables import (
    INTERVALS,
    asked_table,
    label_tables,
    legend_of,
    main_table,
    residual_table,
    table_of,
    task_table,
    whose_bias,
    with_the_rival,
)
from softdebias.report.tables import Cell, Table, cell, column, direct_bias_note
from softdebias.results import Results, Standing
from softdebias.verdict.standings import OUTCOMES
from softdebias.verdict.task_kinds import (
    KINDS,
    digits_of,
    task_kind,
)
from softdebias.verdict.variant_runs import (
    PLANTED,
    VariantRuns,
    featured_for_damage,
    rows_by_name,
    scored_metrics,
)
from softdebias.verdict.wording import with_margin


def run_tables(results: Results) -> list[Table]:
    """Return a run's tables, the short one first. `details_table` has the remaining scores."""
    others = (
        asked_table(results),
        *audit_tables(results),
        *audit_query_tables(results),
        effects_table(results),
        task_table(results),
        *label_tables(results),
        main_table(results),
        against_hard_table(results),
        against_untouched_table(results),
        residual_table(results),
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
        table = table_of("summary", "Main scores", results, main)
        damage = _damage_notes(list(rows.values()), OF_THE_LAST_STEP)
        return replace(table, notes=table.notes + damage + whose_bias(results))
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
    columns = [column("Verdict"), *(metric_of(forms[key][0]) for key in totals), *shown]
    used = {standing.outcome for standing in standings.values()}
    notes = [" ".join(f"{word}: {text}." for word, text in OUTCOMES.items() if word in used)]
    notes.append(f"{INTERVALS} A variant may lose {verdict.quality_budget:g} in quality.")
    notes += legend_of(rows.values(), shown) + two_biases
    notes += _damage_notes(featured_for_damage(results), EXEMPT_STABILITIES) + whose_bias(results)
    title = "The variants"
    if verdict.deciding:
        title = (
            f"Ranking by {subject_names(results)[verdict.deciding[0]]}, with those ruled out last"
        )
    return with_the_rival(Table("summary", title, columns, cells, notes), results)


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


def _total(standing: Standing, key: str, form: str) -> Cell:
    if (value := getattr(standing, key)) is None:
        return cell(None)
    return Cell(*with_margin(value, getattr(standing, f"{key}_margin"), form))
