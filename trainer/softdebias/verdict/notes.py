"""Write the notes that the report adds to the verdict."""

from softdebias.methods.posthoc.table import METHODS
from softdebias.verdict.samples import Estimate
from softdebias.verdict.standings import Ranking
from softdebias.verdict.variant_runs import hard_beside, scored_metrics

# A score with no interval needs a difference this large to be mentioned.
NOTABLE = 0.01


def notes(ranking: Ranking) -> list[str]:
    """Return notes on what is ruled out, on hard debiasing, and on edits that raise direct bias."""
    return _ruled_out(ranking) + _against_hard(ranking) + _rises(ranking)


def is_clear(difference: Estimate) -> bool:
    """Return whether a difference's interval excludes 0 or, without one, it reaches `NOTABLE`."""
    if difference.margin is None:
        return abs(difference.mean) >= NOTABLE
    return difference.is_clear_of_zero


def _ruled_out(ranking: Ranking) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for name, standing in ranking.standings.items():
        if standing.ruled_out:
            reasons.setdefault(standing.ruled_out, []).append(name)
    return [f"Ruled out, since {why}: {', '.join(names)}." for why, names in reasons.items()]


def _against_hard(ranking: Ranking) -> list[str]:
    """Compare hard debiasing with the best eligible variant that is not a post-hoc edit."""
    rows = ranking.rows
    row = next((rows[name] for name in ranking.eligible if not rows[name].first.is_posthoc), None)
    hard = hard_beside(row.first, rows, ranking.standings) if row else None
    if not (row and hard) or hard is row:
        return []
    outcomes: dict[str, list[str]] = {"better": [], "worse": []}
    for metric in scored_metrics(row.runs):
        difference = row.difference_from(hard, metric.key)
        if metric.compared and difference and is_clear(difference):
            outcome = "better" if (difference.mean < 0) == (metric.better == "lower") else "worse"
            forced = row.is_forced(metric.key) or hard.is_forced(metric.key)
            outcomes[outcome].append(metric.title + (" (by construction)" if forced else ""))
    found = [f"{outcome} on: {'; '.join(titles)}" for outcome, titles in outcomes.items() if titles]
    said = ". It is ".join(found) or "not clearly different on any main score"
    return [f"Against {hard.name}, {row.name} is {said}."]


def _rises(ranking: Ranking) -> list[str]:
    sentences = []
    for row in ranking.rows.values():
        method = METHODS.get(row.first.steps[-1].method) if row.first.steps else None
        change = row.difference_from(ranking.rows[row.first.baseline], "direct_bias")
        if method and method.if_direct_bias_rises and change and change.mean > 0:
            sentences.append(f"{row.name} raises direct bias. {method.if_direct_bias_rises}")
    return sentences
