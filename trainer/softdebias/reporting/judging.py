"""The verdict: which variant to pick and why, in sentences whose numbers the tables have."""

from collections.abc import Mapping
from math import hypot

from softdebias.corpus.tokens import CorpusFacts
from softdebias.evaluation.metrics import metric_of
from softdebias.posthoc import METHODS
from softdebias.reporting.advice import advice
from softdebias.reporting.standings import ONE_SEED_SHARE, Ranking, rank
from softdebias.reporting.summary import Estimate, Seeds, rows_by_name, scored_metrics
from softdebias.results import HARD, Results, Standing, Verdict

GAP = "task/tpr_gap"
MIN_TOKENS = 5_000_000
TOO_SMALL = "This text is too small for conclusions, which take some millions of words."
# With one seed there is no interval, so only a difference this large is mentioned.
ONE_SEED_THRESHOLD = 0.01
CONTROL_PAIRS_TOLERANCE = 0.05


def judge(results: Results) -> Verdict | None:
    if "quality_budget" not in results.config:
        return None
    budget, rows = results.config["quality_budget"], rows_by_name(results.variants)
    ranking = rank(results, budget)
    verdict = Verdict(quality_budget=budget, deciding=ranking.deciding, standings=ranking.standings)
    eligible = [
        name
        for name, standing in ranking.standings.items()
        if ranking.shares.get(name) and not (standing.ruled_out or rows[name].first.is_baseline)
    ]
    better = [
        name for name in eligible if ranking.is_clearly_below(name, rows[name].first.baseline)
    ]
    sentences = verdict.sentences
    if results.corpus and is_too_small(results.corpus, results.config):
        sentences.append(TOO_SMALL)
    if not ranking.deciding and results.is_about_the_field_alone:
        sentences.append(
            f"No winner: only planted bias measures the field {results.class_field}, and the "
            "baseline shows none clearly."
        )
    elif not ranking.deciding:
        sentences.append(
            "No winner: the baseline shows no bias on any score that no method forces."
        )
    elif not better:
        sentences.append("No winner: no variant within the budget clearly has less bias than none.")
    elif ranking.standings[better[0]].quality_lost is None:
        sentences.append(
            f"No winner: no quality test is defined on this vocabulary. {better[0]} is the least "
            "biased, but may have ruined the vectors. Give a test of your own with --benchmark."
        )
    else:
        verdict.winner = winner = better[0]
        verdict.tied = [name for name in better[1:] if not ranking.is_clearly_below(winner, name)]
        sentences += _for_the_winner(verdict, rows, eligible)
    if ranking.deciding:
        sentences.append(_method(ranking, max(len(row.runs) for row in rows.values())))
    sentences += (
        _on_the_task(rows) + _ruled_out(verdict) + _against_hard(rows, eligible) + _rises(rows)
    )
    verdict.advice = advice(results, verdict)
    return verdict


def is_too_small(corpus: CorpusFacts, config: Mapping[str, object]) -> bool:
    """Pretrained vectors bring the text that they were trained on."""
    return corpus.tokens_kept < MIN_TOKENS and "init" not in config


def share_text(standing: Standing) -> tuple[str, str]:
    margin = standing.bias_left_margin
    return f"{standing.bias_left:.0%}", "" if margin is None else f"±{margin:.0%}"


def loss_text(standing: Standing) -> tuple[str, str]:
    margin = standing.quality_lost_margin
    return (
        f"{round(standing.quality_lost or 0, 3) + 0.0:.3f}",
        "" if margin is None else f"±{margin:.3f}",
    )


def is_clear(difference: Estimate) -> bool:
    if difference.margin is None:
        return abs(difference.mean) >= ONE_SEED_THRESHOLD
    return difference.is_clear_of_zero


def _for_the_winner(verdict: Verdict, rows: dict[str, Seeds], eligible: list[str]) -> list[str]:
    assert verdict.winner
    row, standing = rows[verdict.winner], verdict.standings[verdict.winner]
    left, lost = " ".join(share_text(standing)).strip(), " ".join(loss_text(standing)).strip()
    sentences = [
        f"Best: {row.name}. It leaves {left} of the baseline's bias, and its largest loss on a "
        f"quality test is {lost}, against a budget of {verdict.quality_budget:g}."
    ]
    if (standing.quality_lost or 0) + (standing.quality_lost_margin or 0) > verdict.quality_budget:
        sentences.append("That loss may be over the budget: more seeds would tell.")
    if (planted := row.estimate("planted_bias")) and planted.shared_evidence:
        sentences.append("It was given the labels that the bias was planted by.")
    turned = row.difference_from(rows[row.first.baseline], "control_pairs")
    if turned and -turned.mean > CONTROL_PAIRS_TOLERANCE:
        sentences.append(f"It keeps only {row.mean('control_pairs'):.3f} of the control pairs.")
    if verdict.tied:
        sentences.append(f"Not clearly more biased than it: {', '.join(verdict.tied)}.")
    for name in [n for n in eligible if rows[n].first.is_posthoc != row.first.is_posthoc][:1]:
        kind = "edit after training" if rows[name].first.is_posthoc else "of the others"
        kind = "trained variant" if rows[name].first.method == "soft" else kind
        left = " ".join(share_text(verdict.standings[name])).strip()
        sentences.append(f"The best {kind} is {name}, which leaves {left}.")
    return sentences


def _method(ranking: Ranking, seeds: int) -> str:
    titles = "; ".join(metric_of(key).title for key in ranking.deciding)
    judged = f"Bias is judged by: {titles}. Other scores can disagree."
    if seeds > 1:
        return f"{judged} ± gives 95% intervals over the seeds."
    return (
        f"{judged} With one seed nothing is certain, and shares within "
        f"{ONE_SEED_SHARE:.0%} of each other count as equal."
    )


def _on_the_task(rows: dict[str, Seeds]) -> list[str]:
    """A change is clear if it outweighs both the choice of texts and the seeds."""
    first = next(iter(rows.values()))
    if (gap := first.mean(GAP)) is None:
        return []
    outcomes: dict[str, list[str]] = {"narrower": [], "wider": []}
    for row in rows.values():
        if change := row.estimate(f"{GAP}_change"):
            margin = hypot(row.mean(f"{GAP}_change_margin") or 0, change.margin or 0)
            if abs(change.mean) > margin:
                found = f"{row.name} ({row.mean(GAP):.3f})"
                outcomes["narrower" if change.mean < 0 else "wider"].append(found)
    said = [
        f"It is clearly {how} for: {', '.join(names)}." for how, names in outcomes.items() if names
    ]
    return [
        f"On the task, the gap between the classes is {gap:.3f} for {first.name}, and "
        f"{first.mean(f'{GAP}_floor'):.3f} by chance. "
        + (" ".join(said) or "No variant clearly changes it.")
    ]


def _ruled_out(verdict: Verdict) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for name, standing in verdict.standings.items():
        if standing.ruled_out:
            reasons.setdefault(standing.ruled_out, []).append(name)
    return [f"Ruled out, since {why}: {', '.join(names)}." for why, names in reasons.items()]


def _against_hard(rows: dict[str, Seeds], eligible: list[str]) -> list[str]:
    """For the best variant that is no post-hoc edit."""
    row = next((rows[name] for name in eligible if not rows[name].first.is_posthoc), None)
    if not row or (hard := rows.get(HARD + row.first.suffix)) in (None, row):
        return []
    assert hard
    outcomes: dict[str, list[str]] = {"better": [], "worse": []}
    for metric in scored_metrics(row.runs):
        difference = row.difference_from(hard, metric.key)
        if metric.compared and difference and is_clear(difference):
            outcome = "better" if (difference.mean < 0) == (metric.better == "lower") else "worse"
            forced = row.is_forced(metric.key) or hard.is_forced(metric.key)
            outcomes[outcome].append(metric.title + (" (by construction)" if forced else ""))
    found = [f"{outcome} on: {'; '.join(titles)}" for outcome, titles in outcomes.items() if titles]
    said = ". It is ".join(found) or "not clearly different on any main score"
    return [f"Against hard debiasing, {row.name} is {said}."]


def _rises(rows: dict[str, Seeds]) -> list[str]:
    sentences = []
    for row in rows.values():
        method = METHODS.get(row.first.method.split("+")[-1])
        change = row.difference_from(rows[row.first.baseline], "direct_bias")
        if method and method.if_direct_bias_rises and change and change.mean > 0:
            sentences.append(f"{row.name} raises direct bias. {method.if_direct_bias_rises}")
    return sentences
