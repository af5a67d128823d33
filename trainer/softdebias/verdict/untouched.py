"""Compare a variant with the untouched vectors of --init, which the user has today.

A variant's baseline was trained on too, so a change from it is not what the user would see.
"""

from softdebias.metrics.table import QUALITY, metric_of
from softdebias.verdict.standings import Ranking
from softdebias.verdict.task_kinds import KINDS, digits_of
from softdebias.verdict.variant_runs import VariantRuns, scored_metrics, untouched_beside
from softdebias.verdict.wording import interval_text, listed


def untouched_sentences(ranking: Ranking, name: str) -> list[str]:
    """Give the main scores of the untouched vectors and of `name`, and any clear loss besides."""
    row = ranking.rows[name]
    untouched = untouched_beside(row.first, ranking.rows)
    if not untouched or untouched is row:
        return []
    keys = [kind.bias for kind in KINDS] if ranking.is_by_task else ["direct_bias"]
    keys += ranking.quality_tests
    for metric in scored_metrics(row.runs, QUALITY):
        change = row.difference_from(untouched, metric.key)
        if metric.key not in keys and change and change.is_clear_of_zero and change.mean < 0:
            keys.append(metric.key)
    if not (changes := [text for key in keys if (text := _change(row, untouched, key))]):
        return []
    return [f"Against the untouched vectors of --init, {name} takes {listed(changes)}."]


def _change(row: VariantRuns, untouched: VariantRuns, key: str) -> str | None:
    if not (change := row.difference_from(untouched, key)):
        return None
    metric = metric_of(key)
    form = f".{digits_of(key)}f"
    before, after = (interval_text(one.mean(key), None, form) for one in (untouched, row))
    said = interval_text(change.mean, change.margin, f"+{form}")
    if row.is_forced(key):
        said = "by construction"
    elif change.is_clear_of_zero and (change.mean > 0) == (metric.better == "lower"):
        said += ", clearly worse"
    is_name = metric.group == QUALITY and not key.startswith("task/")
    return f"{metric.title if is_name else metric.title.lower()} from {before} to {after} ({said})"
