"""Give each plotted score its one interval, which is that of its change from the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from softdebias.metrics.table import row_of
from softdebias.results import Results
from softdebias.verdict.task_kinds import task_kind
from softdebias.verdict.variant_runs import VariantRuns

BIAS_LEFT = "bias_left"
QUALITY_LOST = "quality_lost"
# The possible values of the scores, by the key of their metric. The others have no bounds.
_RANGES = {
    (0.0, 1.0): (
        "direct_bias", "direct_bias_published", "control_pairs", "analogies", "sembias/{}",
        "neighbour_stability", "paired_stability", "exempt_stability",
        "residual/clustering", "residual/linear_probe", "residual/rbf_probe",
        "task/accuracy", "task/tpr_gap", "task/tpr_gap_floor", "task/reweighted_gap",
        "task/reweighted_accuracy", "task/class_accuracy", "task/flips", "task/precision",
        "task/rank_shift", "task/rank_shift_floor", "task/share_gap", "task/share_gap_floor",
    ),
    (-1.0, 1.0): ("wordsim353", "simlex999", "benchmark/{}", "residual/neighbour_correlation"),
    (0.0, 2.0): ("displacement", "weat_mean/{}/effect_size"),
    (0.0, inf): (BIAS_LEFT, "weat_mean/{}/statistic", "held_out_loss"),
}  # fmt: skip


@dataclass(frozen=True)
class Mark:
    """A plotted value, with the ends of its whisker if it has one."""

    value: float
    ends: tuple[float, float] | None


def deciding_key(results: Results) -> str | None:
    """Return the key under which `mark_of` finds the bias that decides, or None if none does."""
    if not (results.verdict and results.verdict.deciding):
        return None
    bias = task_kind(results).bias
    return bias if results.verdict.deciding == [bias] else BIAS_LEFT


def mark_of(results: Results, rows: Mapping[str, VariantRuns], name: str, key: str) -> Mark | None:
    """Return a variant's score with its whisker, or None if the score is undefined."""
    row = rows[name]
    standing = results.verdict.standings.get(name) if results.verdict else None
    if standing and key == BIAS_LEFT:
        value, margin = standing.bias_left, standing.bias_left_margin
    elif standing and key == QUALITY_LOST:
        value, margin = standing.quality_lost, standing.quality_lost_margin
    else:
        score = row.paired(key, rows.get(row.first.baseline))
        value, margin = (score.mean, score.margin) if score else (None, None)
    if value is None:
        return None
    if not margin or row.first.is_baseline:
        return Mark(value, None)
    metric = row_of(key)[0].key
    least, most = next((ends for ends, keys in _RANGES.items() if metric in keys), (-inf, inf))
    low = min(value, max(least, value - margin))
    high = max(value, min(most, value + margin))
    return Mark(value, (low, high))
