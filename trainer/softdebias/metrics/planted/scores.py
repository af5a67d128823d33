"""Scores that need a training: planted bias, and the model's own prediction of the class."""

from itertools import combinations

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, unit
from softdebias.metrics.jackknife import jackknifed
from softdebias.results import Score, Scores, undefined


def planted_scores(rows: Matrix, classes: int, note: str | None = None) -> Scores:
    """Score how much further apart a word's spellings by class are than its placebo spellings.

    `rows` is [word * kind * class, dim]. The unit is the squared distance between two words.
    """
    spellings = unit(rows.astype(np.float64)).reshape(-1, 2, classes, rows.shape[1])
    pairs = list(combinations(range(classes), 2))
    apart = np.mean(
        [np.square(spellings[:, :, a] - spellings[:, :, b]).sum(axis=2) for a, b in pairs], axis=0
    )
    excess = apart[:, 0] - apart[:, 1]
    placebos = spellings[:, 1]
    others = ~np.eye(len(placebos), dtype=bool)
    scale = np.mean([(2 - 2 * placebos[:, a] @ placebos[:, b].T)[others] for a, b in pairs])
    if not scale > 1e-9:
        return {"planted_bias": undefined("the planted words do not differ from each other")}
    error = excess.std(ddof=1) / np.sqrt(len(excess))
    words = np.arange(len(excess))
    return {
        "planted_bias": jackknifed(lambda kept: excess[kept].mean() / scale, words, note),
        "planted_bias_error": Score(float(error / scale)),
    }


def class_log_odds(inputs: Matrix, outputs: Matrix, words: MatchedWords) -> Matrix:
    """Return the centred log odds of the first group's words, such as he and she, as contexts.

    The result is [neutral word, class].
    """
    if not words.has_pairs:
        return np.zeros((0, words.class_count))
    scores = inputs[words.neutral].astype(np.float64) @ outputs[words.definitional[0]].T
    odds: Matrix = scores - scores.mean(axis=1, keepdims=True)
    return odds


def prediction_left(odds: Matrix, baseline: Matrix) -> Score:
    """Return the slope of a model's log odds on its baseline's, over the neutral words."""
    if len(odds) < 3 or not np.ptp(baseline, axis=0).any():
        return undefined("it needs 3 neutral words that the baseline tells apart")
    centred = baseline - baseline.mean(axis=0)
    return Score(float((odds * centred).sum() / np.square(centred).sum()))
