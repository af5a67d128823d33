"""Answer whether soft debiasing (a penalty in training) beat hard debiasing (a later edit).

The penalty alone and the preset `thorough` each get an answer of their own.
"""

from softdebias.results import Answer, Contest
from softdebias.verdict.standings import Ranking
from softdebias.verdict.variant_runs import hard_beside
from softdebias.verdict.wording import bias_form, bias_text, has_bias, interval_text

PENALTY = "penalty"
THOROUGH = "thorough"
_SUBJECTS = {PENALTY: "The penalty alone", THOROUGH: "The preset thorough"}
_VERBS = {"better": "is better than", "worse": "is worse than", "tied": "is tied with"}


def contests(ranking: Ranking, penalty: str | None) -> dict[str, Contest]:
    """Compare the variant `penalty`, and the best of `thorough`, with hard debiasing.

    A side that the run lacks, or could not rank, is left out.
    """
    thorough = [name for name in ranking.biases if ranking.rows[name].first.is_thorough]
    thorough.sort(key=lambda name: (name != ranking.winner, name not in ranking.eligible))
    softs = {PENALTY: penalty, THOROUGH: next(iter(thorough), None)}
    return {kind: one for kind, soft in softs.items() if soft and (one := _contest(ranking, soft))}


def contest_sentences(ranking: Ranking, found: dict[str, Contest]) -> list[str]:
    """Give each answer with its figures, or say why there is none."""
    if found:
        return [_sentence(ranking, kind, contest) for kind, contest in found.items()]
    question = "Whether soft debiasing beat hard debiasing"
    if not any(
        row.first.is_penalty_alone or row.first.is_thorough for row in ranking.rows.values()
    ):
        reason = "nothing was trained with the penalty alone or with thorough"
        return [f"{question} is not tested here, since {reason}."]
    if ranking.deciding:
        return [f"{question} cannot be told, since one of the two has no score."]
    return [f"{question}, and which lambda is best, cannot be told from this run."]


def _contest(ranking: Ranking, soft: str) -> Contest | None:
    hard = hard_beside(ranking.rows[soft].first, ranking.rows, ranking.standings)
    if not (hard and hard.name in ranking.biases):
        return None
    if not (difference := ranking.difference(soft, hard.name)):
        return None
    answer: Answer = "tied"
    if difference.is_clear_of_zero:
        answer = "better" if difference.mean < 0 else "worse"
    return Contest(soft, hard.name, difference.mean, difference.margin, answer)


def _sentence(ranking: Ranking, kind: str, contest: Contest) -> str:
    difference = interval_text(contest.difference, contest.margin, f"+{bias_form(ranking)}")
    said = (
        f"{_SUBJECTS[kind]} {_VERBS[contest.answer]} hard debiasing: {contest.soft} "
        f"{has_bias(ranking, contest.soft)}, and {contest.hard} "
        f"{bias_text(ranking, contest.hard)} (a difference of {difference})."
    )
    if kind == THOROUGH and contest.answer == "better" and not ranking.is_by_task:
        said += " The planting suits it, since both go by the same marker words or labels."
    for name in (contest.soft, contest.hard):
        if reason := ranking.standings[name].ruled_out:
            said += f" But {name} is ruled out, since {reason}."
    return said
