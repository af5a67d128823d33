"""Write the verdict: what to use, what it gains and costs, and how sure that is.

The verdict ends with whether soft debiasing (a penalty in training) beat hard debiasing (a
projection afterwards).
"""

from softdebias.metrics.table import metric_of
from softdebias.results import HARD, Results, Variant, Verdict
from softdebias.verdict.advice import advice, vectors_path
from softdebias.verdict.notes import notes
from softdebias.verdict.rivals import unbeaten_rival
from softdebias.verdict.standings import PLANTED, Ranking, erases
from softdebias.verdict.task_kinds import SEARCH, SHARES, digits_of

TIED_SHOWN = 3
_UNDECIDED = "Whether soft debiasing beat hard debiasing"


def judge(results: Results) -> Verdict | None:
    """Rank the variants and return the verdict, or None for a run with no quality budget."""
    if "quality_budget" not in results.config:
        return None
    ranking = Ranking(results, results.config["quality_budget"])
    verdict = Verdict(
        quality_budget=ranking.budget,
        deciding=[ranking.deciding] if ranking.deciding else [],
        standings=ranking.standings,
        winner=ranking.winner,
        tied=ranking.tied,
        notes=notes(ranking),
    )
    if winner := ranking.winner:
        path = vectors_path(ranking.rows[winner].first, results)
        choice = f"Best: {winner}{f', in {path}' if path else ''}"
        rival = unbeaten_rival(ranking)
        verdict.sentences = [
            f"{choice}, though {rival}." if rival else f"{choice}.",
            _gain_and_cost(ranking, winner, results),
            _certainty(ranking, winner),
        ]
    else:
        verdict.sentences = _no_winner(ranking, results)
    verdict.sentences.append(_soft_against_hard(ranking))
    verdict.advice = advice(results, verdict, ranking.too_costly)
    return verdict


def with_margin(value: float | None, margin: float | None, form: str = ".3f") -> tuple[str, str]:
    """Format a value and its margin as two strings. The second is empty if there is no margin."""
    return (
        f"{value or 0:{form.replace('.', 'z.')}}",
        "" if margin is None else f"±{margin:{form.lstrip('+')}}",
    )


def _text(value: float | None, margin: float | None, form: str = ".3f") -> str:
    return " ".join(with_margin(value, margin, form)).strip()


def _no_winner(ranking: Ranking, results: Results) -> list[str]:
    if not ranking.deciding:
        reason = f"No winner: {_task_trouble(ranking) or _planting_trouble(ranking, results)}."
        mend = "" if _task_trouble(ranking) else ", so give labelled texts as --task"
        return [reason, f"The other scores rank methods wrongly where the answer is known{mend}."]
    task = ranking.task
    aim = (
        f"narrows the task's {task.bias_name}" if ranking.is_by_task else "leaves less planted bias"
    )
    if unjudged := [name for name in ranking.gaining if name in ranking.eligible]:
        sentences = [
            f"No winner: {unjudged[0]} {aim}, but no quality test is defined on this vocabulary, "
            "so give one as --benchmark."
        ]
    elif costly := ranking.too_costly:
        sentences = [
            f"No winner: nothing within the budget clearly {aim}, though {costly} does.",
            _gain_and_cost(ranking, costly, results),
        ]
    else:
        sentences = [f"No winner: no variant that may be recommended clearly {aim}."]
        if ranking.is_by_task:
            baseline = ranking.rows[ranking.rows[next(iter(ranking.biases))].first.baseline]
            floor = baseline.mean(f"{task.bias}_floor")
            size = task.text(baseline.mean(task.bias))
            size += "" if floor is None else f", and {task.text(floor)} {task.floor_name}"
            sentences = [f"No winner: nothing clearly {aim}, which is {size}."]
    if rival := unbeaten_rival(ranking):
        sentences.append(f"But {rival}.")
    return sentences


def _first_scored(ranking: Ranking) -> Variant:
    return max((row.first for row in ranking.rows.values()), key=lambda run: bool(run.scores))


def _task_trouble(ranking: Ranking) -> str | None:
    gap = _first_scored(ranking).scores.get(ranking.task.bias)
    return f"the task cannot be scored, since {gap.note}" if gap and gap.value is None else None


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
        change = _text(
            standing.gap_change, standing.gap_change_margin, f"+.{digits_of(task.bias)}f"
        )
        before = task.text(gap - (standing.gap_change or 0))
        gain = f"takes the task's {task.bias_name} from {before} to {task.text(gap)} "
        gain += f"({change}{', by construction' * row.is_forced(task.bias)})"
        # The rank shift swaps words that the methods are given, so alone it would flatter them.
        if task is SEARCH and (shares := row.mean(SHARES.bias)) is not None:
            before = SHARES.text(baseline.mean(SHARES.bias))
            gain += f" and the share gap from {before} to {SHARES.text(shares)}"
    else:
        left = _text(standing.bias_left, standing.bias_left_margin, ".0%")
        gain = f"leaves {left} of the planted bias"
        if (planted := row.estimate(PLANTED)) and planted.shared_evidence:
            gain += ", whose labels it was given"
    is_alone = ranking.quality_tests == [task.quality]
    tests = task.quality_name if is_alone else "the quality tests together"
    lost = round(standing.quality_lost or 0, 3)
    change = f"{'gains' if lost < 0 else 'loses'} {_text(abs(lost), standing.quality_lost_margin)}"
    costs = [f"{change} on {tests} (it may lose {ranking.budget:g})"]
    test = standing.quality_test
    if test and ranking.quality_tests != [test] and (loss := ranking.loss(row, test)):
        costs.append(f"clearly loses {loss.mean:.3f} on {metric_of(test).title}")
    if erases(row, baseline):
        costs.append(f"erases {results.attribute.name} even from words that should keep it")
    return f"It {', '.join([gain, *costs[:-1]])}, and {costs[-1]}."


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
    sure += f", and it is tied with {tied}" if tied else ", and no other variant is tied with it"
    if trouble := _task_trouble(ranking):
        return f"{sure}, but {trouble}."
    if ranking.rows[fairest := next(iter(ranking.biases))].first.is_baseline:
        return f"{sure}, but {fairest} has a smaller {ranking.task.bias_name} with no debiasing."
    return f"{sure}."


def _soft_against_hard(ranking: Ranking) -> str:
    """Say how the best soft variant compares with the best hard debiasing of its baseline.

    On both sides, a variant that is ruled out is taken only if there is no other.
    """
    runs = {name: row.first for name, row in ranking.rows.items()}
    trained = [name for name, run in runs.items() if run.lambda_ and not run.penalty]
    if not trained:
        return f"{_UNDECIDED} is not tested here, since nothing was trained with the penalty."
    ranked = [name for name in ranking.biases if name in trained]
    if not ranked:
        return f"{_UNDECIDED} cannot be told from this run."
    soft = next((name for name in ranked if name in ranking.eligible), ranked[0])
    rivals = [name for name in ranking.biases if runs[name].baseline == runs[soft].baseline]
    rivals.sort(key=lambda name: name not in ranking.eligible)
    if not (hard := next((name for name in rivals if runs[name].method == HARD), None)):
        return f"{_UNDECIDED} is not tested here."

    def figure(name: str) -> str:
        bias = ranking.biases[name].mean
        return ranking.task.text(bias) if ranking.is_by_task else f"{max(0.0, bias):.0%}"

    has = f"has a {ranking.task.bias_name} of" if ranking.is_by_task else "leaves"
    figures = f"{soft} {has} {figure(soft)}, and {hard} {figure(hard)}"
    alone = next((name for name in ranked if not runs[name].options), soft)
    if runs[soft].options and alone != soft:
        figures += f" (the penalty alone, {figure(alone)})"
    if hard not in ranking.eligible:
        figures += f", but {hard} is ruled out"
    if soft not in ranking.eligible:
        return f"Soft debiasing did not beat hard debiasing: {figures}, and {soft} is ruled out."
    if ranking.is_clearly_below(soft, hard):
        return f"Soft debiasing beat hard debiasing: {figures}."
    if ranking.is_clearly_below(hard, soft):
        return f"Soft debiasing did not beat hard debiasing: {figures}."
    return f"Soft debiasing did not beat hard debiasing clearly: {figures}."
