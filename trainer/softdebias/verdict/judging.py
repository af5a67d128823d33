"""Write the verdict: what to use, what it gains and costs, and how sure that is.

It goes on to the two questions of a sweep: which lambda is best, and whether soft debiasing beat
hard debiasing.
"""

from softdebias.metrics.table import metric_of
from softdebias.results import Results, Variant, Verdict
from softdebias.verdict.advice import advice, vectors_path
from softdebias.verdict.against_hard import PENALTY, THOROUGH, contest_sentences, contests
from softdebias.verdict.audits import audit_sentences
from softdebias.verdict.doubts import do_seeds_help, open_differences, what_would_help
from softdebias.verdict.lambdas import choose_lambda, lambda_sentences
from softdebias.verdict.notes import notes
from softdebias.verdict.rivals import unbeaten_rival
from softdebias.verdict.standings import Ranking, erases
from softdebias.verdict.task_kinds import SEARCH, SHARES, digits_of
from softdebias.verdict.untouched import untouched_sentences
from softdebias.verdict.variant_runs import PLANTED, offered, untouched_beside
from softdebias.verdict.wording import aim, interval_text

TIED_SHOWN = 3
_NO_OTHER_SCORE = "The other scores rank methods wrongly where the answer is known"


def judge(results: Results) -> Verdict | None:
    """Rank the variants and return the verdict, or None for a run with no quality budget."""
    if "quality_budget" not in results.config:
        return None
    ranking = Ranking(results, results.config["quality_budget"])
    lambdas = choose_lambda(ranking)
    against_hard = contests(ranking, lambdas)
    answers = {kind: contest.answer for kind, contest in against_hard.items()}
    unclear = open_differences(ranking, against_hard)
    verdict = Verdict(
        quality_budget=ranking.budget,
        deciding=[ranking.deciding] if ranking.deciding else [],
        standings=ranking.standings,
        winner=ranking.winner,
        tied=ranking.tied,
        best_lambda=lambdas.best if lambdas else None,
        tied_lambdas=lambdas.tied if lambdas else [],
        lambda_variants=list(lambdas.variants.values()) if lambdas else [],
        penalty_against_hard=answers.get(PENALTY),
        thorough_against_hard=answers.get(THOROUGH),
        against_hard=against_hard,
        sentences=[
            *_recommendation(ranking, results),
            *(lambda_sentences(ranking, lambdas) if lambdas else []),
            *contest_sentences(ranking, against_hard),
            *what_would_help(ranking, unclear),
            *audit_sentences(ranking),
        ],
        notes=notes(ranking),
    )
    more_lambdas = lambdas.beyond_the_edge if lambdas else []
    seeds_help = do_seeds_help(ranking, unclear) if unclear else None
    verdict.advice = advice(results, verdict, ranking.too_costly, more_lambdas, seeds_help)
    return verdict


def _recommendation(ranking: Ranking, results: Results) -> list[str]:
    if not (winner := ranking.winner):
        shown = ranking.too_costly or ((run := offered(results.variants)) and run.name)
        return _no_winner(ranking, results) + (untouched_sentences(ranking, shown) if shown else [])
    path = vectors_path(ranking.rows[winner].first, results)
    choice = f"Best: {winner}{f', in {path}' if path else ''}"
    rival = unbeaten_rival(ranking)
    return [
        f"{choice}, though {rival}." if rival else f"{choice}.",
        f"{_gain_and_cost(ranking, winner, results)} {_certainty(ranking, winner)}",
        *untouched_sentences(ranking, winner),
    ]


def _no_winner(ranking: Ranking, results: Results) -> list[str]:
    if not ranking.deciding:
        if trouble := _task_trouble(ranking):
            return [f"No winner: {trouble}.", f"{_NO_OTHER_SCORE}."]
        mend = "give labelled texts as --task"
        if PLANTED in _first_scored(ranking).scores and "init" not in results.config:
            mend = f"use more text, or {mend}. More seeds would not help"
        trouble = _planting_trouble(ranking, results)
        return [f"No winner: {trouble}.", f"{_NO_OTHER_SCORE}, so {mend}."]
    task = ranking.task
    gains = aim(ranking)
    if unjudged := [name for name in ranking.gaining if name in ranking.eligible]:
        sentences = [
            f"No winner: {unjudged[0]} {gains}, but no quality test is defined on this vocabulary, "
            "so give one as --benchmark."
        ]
    elif costly := ranking.too_costly:
        sentences = [
            f"No winner: nothing within the budget clearly {gains}, though {costly} does.",
            _gain_and_cost(ranking, costly, results),
        ]
    else:
        sentences = [f"No winner: no variant that may be recommended clearly {gains}."]
        if ranking.is_by_task:
            baseline = ranking.rows[ranking.rows[next(iter(ranking.biases))].first.baseline]
            floor = baseline.mean(f"{task.bias}_floor")
            size = task.text(baseline.mean(task.bias))
            size += "" if floor is None else f", and {task.text(floor)} {task.floor_name}"
            sentences = [f"No winner: nothing clearly {gains}, which is {size}."]
    if rival := unbeaten_rival(ranking):
        sentences.append(f"But {rival}.")
    return sentences


def _first_scored(ranking: Ranking) -> Variant:
    return max((row.first for row in ranking.rows.values()), key=lambda run: bool(run.scores))


def _task_trouble(ranking: Ranking) -> str | None:
    gap = _first_scored(ranking).scores.get(ranking.task.bias)
    is_undefined = gap and gap.value is None
    return f"{ranking.task_bias} is undefined, since {gap.note}" if gap and is_undefined else None


def _planting_trouble(ranking: Ranking, results: Results) -> str:
    first = _first_scored(ranking)
    planted = first.scores.get(PLANTED)
    if planted and planted.value is not None:
        about = f" for the field {results.class_field}" if results.class_field else ""
        return f"the baseline shows no clear planted bias{about}"
    if planted:
        return f"there is no planted-bias test ({planted.note})"
    if results.command == "compare":
        return "finished vectors have no planted-bias test"
    return "this sweep has no planted-bias test"


def _gain_and_cost(ranking: Ranking, name: str, results: Results) -> str:
    row = ranking.rows[name]
    baseline = ranking.rows[row.first.baseline]
    standing = ranking.standings[name]
    task = ranking.task
    if ranking.is_by_task:
        gap = ranking.biases[name].mean
        change = interval_text(
            standing.gap_change, standing.gap_change_margin, f"+.{digits_of(task.bias)}f"
        )
        before = task.text(gap - (standing.gap_change or 0))
        gain = f"takes {ranking.task_bias} from {before} to {task.text(gap)} "
        gain += f"({change}{', by construction' * row.is_forced(task.bias)})"
        # The rank shift swaps words that the methods are given, so alone it would flatter them.
        if task is SEARCH and (shares := row.mean(SHARES.bias)) is not None:
            before = SHARES.text(baseline.mean(SHARES.bias))
            gain += f" and the share gap from {before} to {SHARES.text(shares)}"
    else:
        left = interval_text(standing.bias_left, standing.bias_left_margin, ".0%")
        gain = f"leaves {left} of the planted bias"
        if (planted := row.estimate(PLANTED)) and planted.shared_evidence:
            gain += ", whose labels it was given"
    is_alone = ranking.quality_tests == [task.quality]
    tests = task.quality_name if is_alone else "the quality tests together"
    lost = round(standing.quality_lost or 0, 3)
    size = interval_text(abs(lost), standing.quality_lost_margin)
    change = f"{'gains' if lost < 0 else 'loses'} {size}"
    costs = [f"{change} on {tests} (it may lose {ranking.budget:g})"]
    test = standing.quality_test
    if test and ranking.quality_tests != [test] and (loss := ranking.loss(row, test)):
        costs.append(f"clearly loses {loss.mean:.3f} on {metric_of(test).title}")
    if erases(row, baseline):
        costs.append(f"erases {results.attribute.name} even from words that should keep it")
    subject = "It"
    if untouched_beside(row.first, ranking.rows):
        subject = f"Against {baseline.name}, which was trained on with no debiasing, it"
    return f"{subject} {', '.join([gain, *costs[:-1]])}, and {costs[-1]}."


def _certainty(ranking: Ranking, winner: str) -> str:
    row = ranking.rows[winner]
    items = "texts" if ranking.is_by_task else "words"
    sure = f"The gain is clear over the choice of {items}"
    if row.runs[1:]:
        sure += f" and over {len(row.runs)} seeds"
    elif ranking.rows[row.first.baseline].first.is_trained:
        sure += ", though from one seed"
    more = len(ranking.tied) - TIED_SHOWN
    tied = ", ".join(ranking.tied[:TIED_SHOWN]) + (f" and {more} more" if more > 0 else "")
    alone = ", and no other variant is tied with it"
    if any(standing.ruled_out for standing in ranking.standings.values()):
        alone += ", leaving aside those that are ruled out"
    sure += f", and it is tied with {tied}" if tied else alone
    if trouble := _task_trouble(ranking):
        return f"{sure}, but {trouble}."
    if ranking.rows[fairest := next(iter(ranking.biases))].first.is_baseline:
        return f"{sure}, but {fairest} has a smaller {ranking.task.bias_name} with no debiasing."
    return f"{sure}."
