"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

import math
from functools import lru_cache
from itertools import combinations

import numpy as np

from softdebias.attribute.matching import MatchedTest
from softdebias.geometry import Matrix
from softdebias.metrics.space import ZERO, Space
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows

MAX_EXACT_SPLITS = 200_000
SAMPLED_SPLITS = 9_999
PARTS = ("statistic", "gap", "effect_size", "p_value", "p_value_two_sided")
_TIE = 1e-10


def too_few_words(test: MatchedTest) -> Score | None:
    """Return an undefined score if too few of the test's words were found, or else None.

    With under half of a set, it would be a different test from the one that was listed.
    """
    for key, rows in test.sets.items():
        if 2 * len(rows) < test.listed[key] or len(rows) < min(2, test.listed[key]):
            return undefined(
                f"only {len(rows)} of the {test.listed[key]} words of set {key} of the "
                f"{test.name} test were found"
            )
    return None


def weat_scores(space: Space, with_p_value: bool = True) -> Scores:
    """Score each WEAT test of the word set, and the means of each family of tests."""
    scores = {
        f"weat/{test.name}/{part}": score
        for test in space.words.weat
        for part, score in weat(space.units, test, with_p_value).items()
    }
    return family_means(space.words.weat, scores) | scores


def weat(units: Matrix, test: MatchedTest, with_p_value: bool) -> Scores:
    """Score one test, of the targets X and Y against the attributes A and B."""
    if missing := too_few_words(test):
        return dict.fromkeys(PARTS, missing)
    x, y, a, b = (units[test.sets[key]].astype(np.float64) for key in "xyab")
    contrast = a.mean(axis=0) - b.mean(axis=0)
    return compare_targets(x @ contrast, y @ contrast, with_p_value)


def compare_targets(x: Matrix, y: Matrix, with_p_value: bool = True, ddof: int = 0) -> Scores:
    """Return WEAT's statistic, gap, effect size and p-values for two sets of targets.

    `x` and `y` hold each target's mean cosine with A, less its mean cosine with B.
    """
    both = np.concatenate([x, y])
    vanished = bool(np.abs(both).max() < ZERO)
    gap = float(x.mean() - y.mean())
    scores = {
        "statistic": Score(float(x.sum() - y.sum()), by_construction=vanished),
        "gap": Score(gap, by_construction=vanished),
    }
    if both.std() < ZERO:
        no_spread = undefined("0/0: all targets have the same association")
        return scores | dict.fromkeys(PARTS[2:], no_spread)
    scores["effect_size"] = Score(gap / float(both.std(ddof=ddof)), f"ddof {ddof}")
    return scores | p_values(x, y) if with_p_value else scores


def p_values(x: Matrix, y: Matrix) -> Scores:
    """Return the one-sided and two-sided p-values of a permutation test.

    The one-sided value is the share of splits of the targets that score at least as high, ties
    counted. Where there are too many splits, a sample of them is taken.
    """
    both = np.concatenate([np.sort(x), np.sort(y)])
    if math.comb(len(both), len(x)) <= MAX_EXACT_SPLITS:
        # Listing the smaller side keeps the table small.
        smaller = both[_splits(len(both), min(len(x), len(y)))].sum(axis=1)
        sums = smaller if len(x) <= len(y) else both.sum() - smaller
        method = "exact"
    else:
        generator = np.random.default_rng(0)
        sampled = (generator.permutation(both)[: len(x)].sum() for _ in range(SAMPLED_SPLITS))
        sums = np.array([x.sum(), *sampled])
        method = f"{SAMPLED_SPLITS} seeded permutations"
    higher = float(np.mean(sums >= x.sum() - _TIE))
    lower = float(np.mean(sums <= x.sum() + _TIE))
    return {
        "p_value": Score(higher, method),
        "p_value_two_sided": Score(min(1.0, 2 * min(higher, lower)), method),
    }


@lru_cache(maxsize=8)
def _splits(total: int, chosen: int) -> Rows:
    """Return every way to choose `chosen` of `total` indices, one in each row."""
    return np.array(list(combinations(range(total), chosen)), dtype=np.intp)


def family_means(tests: list[MatchedTest], scores: Scores) -> Scores:
    """Average each family's defined tests, in absolute values so that biases do not cancel."""
    means = {}
    for family in dict.fromkeys(test.family for test in tests):
        names = [test.name for test in tests if test.family == family]
        for part in ("statistic", "gap", "effect_size"):
            members = [scores[f"weat/{name}/{part}"] for name in names]
            values = [abs(score.value) for score in members if score.value is not None]
            note = f"{len(values)} of {len(names)} tests" if len(values) < len(names) else None
            forced = all(score.by_construction for score in members)
            mean = Score(float(np.mean(values)), note, forced) if values else members[0]
            means[f"weat_mean/{family}/{part}"] = mean
    return means
