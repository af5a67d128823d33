"""Further published association scores. `groups` is [group, member, dimension], of unit vectors."""

import numpy as np
from scipy.stats import entropy, spearmanr
from sklearn.linear_model import LogisticRegression

from softdebias.geometry import Matrix, unit
from softdebias.metrics.case import Case
from softdebias.metrics.direct import shortage
from softdebias.metrics.space import ZERO
from softdebias.metrics.weat import too_few_words
from softdebias.results import Score, Scores, undefined


def association_scores(case: Case) -> Scores:
    """Score RIPA, ECT, RND and MAC on the neutral words, and RNSB on each WEAT test."""
    space = case.space
    words = case.space.words
    groups = space.units[words.definitional].astype(np.float64)
    neutral = space.units[words.neutral].astype(np.float64)
    missing = shortage(words, "neutral")
    two_classes_only = undefined("defined for two classes only") if words.class_count > 2 else None
    scores = {
        "ripa": missing or two_classes_only or ripa(groups, neutral),
        "ect": missing or two_classes_only or ect(groups, neutral),
        "rnd": missing or two_classes_only or rnd(groups, neutral),
        "mac": missing or mac(groups, neutral),
    }
    for test in words.weat:
        order = "xyab" if test.identities == "ab" else "abxy"
        x, y, a, b = (space.units[test.sets[key]].astype(np.float64) for key in order)
        scores[f"rnsb/{test.name}"] = too_few_words(test) or rnsb(x, y, np.concatenate([a, b]))
    return scores


def ripa(groups: Matrix, neutral: Matrix) -> Score:
    """Compute the relational inner product association (Ethayarajh, Duvenaud and Hirst 2019)."""
    products = neutral @ unit(groups[:, 0] - groups[:, 1]).T
    return Score(float(products.mean()), by_construction=bool(np.abs(products).max() < ZERO))


def ect(groups: Matrix, neutral: Matrix) -> Score:
    """Compute the embedding coherence test (Dev and Phillips 2019)."""
    first, second = unit(groups.mean(axis=0)) @ neutral.T
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return undefined("the neutral words cannot be ranked")
    forced = bool(np.abs(first - second).max() < ZERO)
    return Score(float(spearmanr(first, second).statistic), by_construction=forced)


def rnd(groups: Matrix, neutral: Matrix) -> Score:
    """Compute the relative norm distance (Garg et al. 2018), as a mean over the neutral words."""
    first, second = np.linalg.norm(neutral - groups.mean(axis=0)[:, None], axis=2)
    forced = bool(np.abs(first - second).max() < ZERO)
    return Score(float((first - second).mean()), by_construction=forced)


def mac(groups: Matrix, neutral: Matrix) -> Score:
    """Compute the mean average cosine distance (Manzini et al. 2019)."""
    return Score(float((1 - groups @ neutral.T).mean()))


def rnsb(positive: Matrix, negative: Matrix, identities: Matrix) -> Score:
    """Compute the relative negative sentiment bias (Sweeney and Najafian 2019)."""
    is_negative = np.repeat([False, True], [len(positive), len(negative)])
    classifier = LogisticRegression(tol=1e-10, max_iter=1000, random_state=0)
    classifier.fit(np.concatenate([positive, negative]), is_negative)
    chances = classifier.predict_proba(identities)[:, 1]
    return Score(float(entropy(chances, np.ones(len(chances)))))
