"""Explain the terms of a verdict, and put its answers in as few words as possible."""

from softdebias.metrics.table import metric_of
from softdebias.report.whiskers import BIAS_LEFT, deciding_key
from softdebias.results import HARD, Results
from softdebias.verdict.task_kinds import CLASSIFIER, SEARCH, SHARES, task_kind

_BIASES = {
    BIAS_LEFT: (
        "Planted bias",
        "The test spells some words one way in passages about one class, and another way in "
        "those about another. Unbiased vectors are the same for both spellings. Bias left is the "
        "share of the baseline's difference that remains.",
    ),
    CLASSIFIER.bias: (
        "Gap",
        "How much more often your task's classifier finds the right label for one class than for "
        "another.",
    ),
    SEARCH.bias: (
        "Rank shift",
        "How far a text moves in your search when words such as he and she, and first names, are "
        "swapped. At 0.01 it passes 1% of all texts.",
    ),
    SHARES.bias: (
        "Share gap",
        "How far a class's share of a search's best results is from its share of the right ones.",
    ),
}


def short_answers(results: Results) -> dict[str, str]:
    """Return the verdict's answers by their question, without the questions that do not arise."""
    if not (verdict := results.verdict):
        return {}
    answers = {"Best variant": verdict.winner or "no winner"}
    if any(variant.is_penalty_alone for variant in results.variants):
        missing = "none" if verdict.deciding else "unknown"
        best = missing if verdict.best_lambda is None else f"{verdict.best_lambda:g}"
        tied = ", ".join(f"{value:g}" for value in verdict.tied_lambdas)
        answers["Best lambda, penalty alone"] = best + (f" (tied with {tied})" if tied else "")
        answers["Penalty alone against hard debiasing"] = verdict.penalty_against_hard or "unknown"
    if any(variant.is_thorough for variant in results.variants):
        answers["Thorough against hard debiasing"] = verdict.thorough_against_hard or "unknown"
    return answers


def verdict_terms(results: Results) -> dict[str, str]:
    """Return the meaning of each term that this run's verdict and its figure use."""
    if not (verdict := results.verdict):
        return {}
    variants = results.variants
    key = deciding_key(results)
    is_by_task = key not in (None, BIAS_LEFT)
    terms = dict([_BIASES[key or BIAS_LEFT]])
    if key == SEARCH.bias:
        terms |= [_BIASES[SHARES.bias]]
    if any(variant.lambda_ for variant in variants):
        terms["Lambda"] = (
            "The weight of the penalty, which pushes words off the bias direction during "
            "training. This is soft debiasing. The penalty alone is that, with nothing added."
        )
    if any(variant.is_thorough for variant in variants):
        terms["Thorough"] = (
            "The penalty, with negative samples from passages about the same class, and a last "
            "projection."
        )
    methods = [step for variant in variants for step in variant.steps if step.method == HARD]
    if methods:
        terms["Hard debiasing"] = "It projects the bias direction out of finished vectors."
        if any(step.names for step in methods):
            terms["Hard debiasing"] += " hard-names also removes that of first names."
    is_trained = any(variant.is_trained for variant in variants)
    terms["Baseline"] = (
        "The same training with no debiasing, named lambda-0."
        if is_trained
        else "The vectors that the others are compared with."
    )
    if any(variant.is_untouched for variant in variants):
        terms["Untouched"] = "The vectors that training started from, as they came."
    tests = f"the task's {task_kind(results).quality_name}"
    terms["Quality lost"] = (
        f"The drop from the baseline in {tests if is_by_task else 'similarity and analogy tests'}"
        f". A variant that clearly loses more than the budget, {verdict.quality_budget:g}, is "
        "ruled out."
    )
    if not is_by_task and is_trained:
        terms["Direct bias"] = metric_of("direct_bias").explanation
    terms["± and tied"] = (
        "± gives a 95% interval. Two variants are tied if that of their difference includes 0."
    )
    return terms
