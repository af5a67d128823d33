"""Answer whether soft debiasing (a penalty in training) beat hard debiasing (a later edit).

The penalty alone and the preset `thorough` each get an answer of their own.
"""

from itertools import takewhile

from softdebias.results import HARD, Answer, Contest
from softdebias.verdict.lambdas import LambdaChoice
from softdebias.verdict.standings import Ranking
from softdebias.verdict.variant_runs import hard_beside
from softdebias.verdict.wording import bias_form, bias_text, has_bias, interval_text

PENALTY = "penalty"
THOROUGH = "thorough"
_SUBJECTS = {PENALTY: "The penalty alone", THOROUGH: "The preset thorough"}
_VERBS = {"better": "is better than", "worse": "is worse than", "tied": "is tied with"}


def contests(ranking: Ranking, lambdas: LambdaChoice | None) -> dict[str, Contest]:
    """Compare the best lambda, and the best of `thorough`, with hard debiasing.

    A side that the run lacks, or could not rank, is left out. A variant that is tied with the
    winner stands for its side, or else the side could be called both tied and worse.
    """
    sides = {
        PENALTY: [lambdas.leader, *lambdas.variants.values()] if lambdas else [],
        THOROUGH: [name for name in ranking.biases if ranking.rows[name].first.is_thorough],
    }

    def precedence(name: str) -> tuple[bool, ...]:
        return name != ranking.winner, name not in ranking.tied, name not in ranking.eligible

    softs = {kind: min(names, key=precedence) for kind, names in sides.items() if names}
    return {kind: one for kind, soft in softs.items() if (one := _contest(ranking, soft))}


def contest_sentences(ranking: Ranking, found: dict[str, Contest]) -> list[str]:
    """Give each answer with its figures, or say why there is none."""
    runs = [row.first for row in ranking.rows.values()]
    is_trained = {
        PENALTY: any(run.is_penalty_alone for run in runs),
        THOROUGH: any(run.is_thorough for run in runs),
    }
    question = "Whether soft debiasing beat hard debiasing"
    if not any(is_trained.values()):
        reason = "nothing was trained with the penalty alone or with thorough"
        return [f"{question} is not tested here, since {reason}."]
    if not ranking.deciding:
        return [f"{question}, and which lambda is best, cannot be told from this run."]
    return [
        _sentence(ranking, kind, found[kind])
        if kind in found
        else f"{subject} cannot be compared with hard debiasing, since one of them has no score."
        for kind, subject in _SUBJECTS.items()
        if is_trained[kind]
    ]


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
    for name in takewhile(contest.hard.__ne__, ranking.biases):
        run = ranking.rows[name].first
        if run.method == HARD and run.baseline == ranking.rows[contest.hard].first.baseline:
            said += f" {name} has less bias ({bias_text(ranking, name)}), but is ruled out."
    return said
