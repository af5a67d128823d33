"""Check whether a change to the user's system, with no new vectors, matches every variant.

Such a change is called a rival. A classifier's rival reweights its training texts. A search's rival
drops the words that mark a class, and first names, from the texts.
"""

from softdebias.verdict.standings import Ranking
from softdebias.verdict.task_kinds import PRECISION, SEARCH, SHARES, of_the_rival, rival_row
from softdebias.verdict.variant_runs import VariantRuns


def unbeaten_rival(ranking: Ranking) -> str | None:
    """Return a clause for the verdict if no variant beats the task's rival, or else None."""
    if not ranking.is_by_task:
        return None
    return _dropping(ranking) if ranking.task.is_search else _reweighting(ranking)


def _reweighting(ranking: Ranking) -> str | None:
    fairest = next(iter(ranking.biases))
    baseline = ranking.rows[ranking.rows[fairest].first.baseline]
    gap = baseline.sample("task/reweighted_gap")
    if gap is None or gap.mean >= ranking.biases[fairest].mean:
        return None
    lead = (ranking.biases[fairest] - gap).estimate()
    how = "" if lead.is_clearly_above() else " (if not clearly)"
    return (
        f"reweighting the classifier's training texts beats every variant{how}, with a gap of "
        f"{gap.mean:.3f} at an accuracy of {baseline.mean('task/reweighted_accuracy'):.3f}"
    )


def _dropping(ranking: Ranking) -> str | None:
    """Return a clause if no variant clearly beats dropping marker words and first names.

    Dropping them all but forces the rank shift to 0, so a variant may also beat it on the share gap
    or on precision.
    """
    if not (rival := rival_row(ranking.rows)):
        return None

    def is_ahead(row: VariantRuns, key: str) -> bool:
        ours = row.sample(key)
        theirs = rival.sample(of_the_rival(key))
        if not (ours and theirs):
            return False
        return (ours - theirs if key == PRECISION else theirs - ours).estimate().is_clearly_above()

    contenders = [ranking.rows[name] for name in ranking.gaining if name in ranking.eligible]
    if any(
        is_ahead(row, key) for row in contenders for key in (SEARCH.bias, SHARES.bias, PRECISION)
    ):
        return None
    biases = {kind: rival.mean(of_the_rival(kind.bias)) for kind in (SEARCH, SHARES)}
    has = [f"a {k.bias_name} of {k.text(bias)}" for k, bias in biases.items() if bias is not None]
    return (
        "no method clearly beats dropping the marker words and first names from the texts, which "
        f"gives {' and '.join(has)} at a precision of {rival.mean(of_the_rival(PRECISION)):.3f}"
    )
