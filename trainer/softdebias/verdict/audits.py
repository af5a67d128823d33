"""Say what the audits found, and whether any variant does better."""

from collections.abc import Iterable

from softdebias.metrics.audit import AUDITS, audit_key
from softdebias.metrics.table import row_of
from softdebias.results import Scores
from softdebias.verdict.standings import RISK, Ranking
from softdebias.verdict.variant_runs import VariantRuns, score_keys, untouched_beside
from softdebias.verdict.wording import interval_text

NO_LEGAL_FINDING = "An audit is a test on constructed texts, and not a legal finding."


def audited(keys: Iterable[str]) -> list[str]:
    """Return the attributes whose audits these scores' keys belong to."""
    rows = map(row_of, keys)
    return [names[0] for metric, names in rows if metric.key == audit_key("{}")]


def audit_of(key: str) -> str | None:
    """Return the attribute of an audit's score, or None for any other score."""
    row, names = row_of(key)
    return names[0] if row.key.startswith(AUDITS) else None


def is_flagged(scores: Scores, attribute: str) -> bool:
    """Return whether the classes' selection rates differ by more than chance."""
    p_value = scores.get(audit_key(attribute, "p_value"))
    return bool(p_value and p_value.value is not None and p_value.value < RISK)


def finding(scores: Scores, attribute: str) -> str:
    """Return what an audit found, as a phrase such as "has an impact ratio of 0.77, ..."."""
    ratio = scores[audit_key(attribute)]
    if ratio.value is None:
        return f"cannot be audited, since {ratio.note}"
    chance, p_value, unread = (
        scores[audit_key(attribute, name)] for name in ("ratio_by_chance", "p_value", "unread_cues")
    )
    how = "clearly below" if is_flagged(scores, attribute) else "not clearly below"
    said = (
        f"has an impact ratio of {ratio.value:.3f}, which is {how} the {chance.value:.3f} that "
        f"chance gives (p = {p_value.value:.3f})"
    )
    if unread.value:
        said += f". It cannot read {unread.value:.0f} {unread.note} cues, which can hide a bias"
    return said


def audit_sentences(ranking: Ranking) -> list[str]:
    """Give each audit's finding for what the user has today, and say what changes it."""
    rows = [row for row in ranking.rows.values() if row.first.scores]
    baseline = ranking.rows[ranking.rows[ranking.winner or rows[0].name].first.baseline]
    today = untouched_beside(baseline.first, ranking.rows) or baseline
    sentences = []
    for attribute in audited(score_keys([today.first])):
        seed = f" (seed {today.first.seed})" if today.runs[1:] and today is baseline else ""
        said = f"Audit by {attribute}: {today.name}{seed} {finding(today.first.scores, attribute)}."
        others = [row for row in rows if row is not today]
        sentences.append(" ".join([said, *_changes(ranking, today, others, attribute)]))
    return [*sentences, NO_LEGAL_FINDING] if sentences else []


def _changes(
    ranking: Ranking, today: VariantRuns, others: list[VariantRuns], attribute: str
) -> list[str]:
    """Name the variant that most clearly raises the ratio, and the winner if it lowers it."""
    key = audit_key(attribute)
    changes = {row.name: row.difference_from(today, key) for row in others}
    known = {name: one for name, one in changes.items() if one and one.margin is not None}
    if not known:
        return []

    def changed(name: str, verb: str) -> str:
        change = interval_text(known[name].mean, known[name].margin, "+.3f")
        row = ranking.rows[name]
        said = f"{name} {verb} it to {row.mean(key):.3f} ({change})"
        if (note := row.first.scores[key].note) != today.first.scores[key].note:
            said += f", though {str(note).partition(', with')[0]}, which are not all the same"
        unread = row.first.scores[audit_key(attribute, "unread_cues")]
        if (unread.value or 0) > (today.mean(audit_key(attribute, "unread_cues")) or 0):
            said += f", but it cannot read {unread.value:.0f} {unread.note} cues"
        return f"{said}."

    risk = RISK / max(2, len(known))
    raising = [name for name, change in known.items() if change.is_clearly_above(0, risk)]
    best = max(raising, key=lambda name: known[name].mean, default=None)
    said = [changed(best, "raises") if best else "No variant clearly raises it."]
    winner = ranking.winner or ""
    if winner in known and known[winner].is_clear_of_zero and known[winner].mean < 0:
        said.append(changed(winner, "lowers"))
    return said
