"""The scores on a card: taking them, choosing them, and saying which attribute each is of."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from softdebias.attribute.matching import MatchedWords, match_words
from softdebias.embedding.embedding import Embedding
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.neighbours import EXEMPT_STABILITIES, OF_THE_LAST_STEP
from softdebias.metrics.space import Space
from softdebias.metrics.table import (
    BIAS,
    CARD_SCORERS,
    QUALITY,
    TASK,
    is_a_change,
    metric_of,
    metrics_of,
)
from softdebias.results import Scores
from softdebias.verdict.audits import audit_of

# A task takes these by swapping the word set's words, whatever its own classes are.
BY_SWAPPING = ("task/rank_shift", "task/rank_shift_floor", "task/flips")


def card_scores(
    embedding: Embedding,
    name: str,
    words: MatchedWords,
    evaluator: Evaluator,
    baseline: Space | None = None,
) -> Scores:
    """Score an embedding on its own words. `words` is reused if they are the same."""
    known = embedding.for_scoring(words.wordset.all_words, name, "stay zero")
    if known.vocabulary.words != words.vocabulary.words:
        words = match_words(words.wordset, known.vocabulary)
    return evaluator.evaluate(Space.of(known, words), baseline, scorers=CARD_SCORERS).scores


def main_scores(scores: Scores) -> Scores:
    """Return the scores that a card shows."""
    keys = [metric.key for group in (TASK, BIAS, QUALITY) for metric in metrics_of(scores, group)]
    keys += [key for key in (*EXEMPT_STABILITIES, *OF_THE_LAST_STEP) if key in scores]
    return {
        key: replace(scores[key], jackknife=())
        for key in keys
        if scores[key].value is not None and not is_a_change(key)
    }


def attributes_of(scores: Scores, of_the_words: str, options: Mapping[str, Any]) -> dict[str, str]:
    """Return the attribute that each score of a bias measures, by the score's key."""
    found = {}
    for key in scores:
        if attribute := audit_of(key):
            found[key] = attribute
        elif metric_of(key).group == BIAS or key in BY_SWAPPING:
            found[key] = of_the_words
        elif metric_of(key).group == TASK and not key.endswith("reweighted_accuracy"):
            found[key] = options.get("task_class") or of_the_words
    return found
