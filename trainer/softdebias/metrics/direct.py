"""Metrics that read the bias direction itself."""

from itertools import pairwise

import numpy as np

from softdebias.attribute.direction import group_leads
from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, group_deviations, project_out
from softdebias.metrics.case import Case
from softdebias.metrics.firmness import EQUALIZED, NO_DIRECTION, direction_firmness
from softdebias.metrics.space import MIN_SHARE, NO_PAIRS, UNRANKED, ZERO, Space
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows

DIRECT_BIASES = ("direct_bias", "direct_bias_published")
FREQUENCY_BANDS = (0, 1_000, 10_000, 100_000, 1_000_000, 10**9)
MIN_WORDS = 3
DEBIASED_SHARE = 0.2
SHARE_OF_A_VOCABULARY = 0.02
REMOVED = "against the baseline's direction, which was removed from every word"
DIRECTION_REMOVED = undefined("the direction was removed")


def shortage(words: MatchedWords, title: str) -> Score | None:
    """Return an undefined score if the vocabulary has too little of this word list, else None."""
    coverage = words.coverage.get(title)
    if coverage is None:
        return undefined(f"the word set has no `{title}` list")
    # Expect less of a tiny vocabulary, which cannot hold a large share of the list.
    expected = min(MIN_SHARE * coverage.listed, SHARE_OF_A_VOCABULARY * len(words.vocabulary))
    if coverage.found < max(min(MIN_WORDS, coverage.listed), expected):
        return undefined(f"only {coverage.found} of {coverage.listed} `{title}` entries were found")
    return None


def direct_biases(case: Case) -> Scores:
    """Direct bias along the weighted direction, and along the published one."""
    if missing := _no_direction(case):
        return dict.fromkeys(DIRECT_BIASES, missing)
    notes = (
        (REMOVED, "against the baseline's direction") if case.direction_removed else (None, None)
    )
    bases = case.axes.basis, case.axes.published_basis
    return {
        key: direct_bias(case.space, basis, note)
        for key, basis, note in zip(DIRECT_BIASES, bases, notes, strict=True)
    }


def direction_scores(case: Case) -> Scores:
    """The other scores of the direction: bias by frequency, firmness, and the pairs' sides."""
    if missing := _no_direction(case):
        return dict.fromkeys(("direction_firmness", "control_pairs", "reversed_pairs"), missing)
    space = case.space
    removed = case.direction_removed
    firmness = DIRECTION_REMOVED if removed else direction_firmness(space)
    if firmness is EQUALIZED and case.baseline and not case.align:
        before = direction_firmness(case.baseline)
        firmness = before if before.value is None else Score(before.value, "of the baseline")
    return {
        **bias_by_frequency(space, case.axes.basis),
        "direction_firmness": firmness,
        "control_pairs": control_pairs_right(space, case.axes),
        "reversed_pairs": DIRECTION_REMOVED if removed else reversed_pairs(space),
    }


def _no_direction(case: Case) -> Score | None:
    """An undefined score, if neither the vectors nor their baseline show a direction."""
    if case.direction_removed or case.space.has_direction:
        return None
    removal = undefined(f"{NO_DIRECTION}: give --baseline the vectors from before")
    return removal if case.space.words.has_pairs else NO_PAIRS


def direct_bias(space: Space, basis: Matrix, note: str | None = None) -> Score:
    """Return the mean length of the neutral words' projections on `basis`."""
    missing = shortage(space.words, "neutral") if space.words.has_pairs else NO_PAIRS
    return missing or _mean_length(space.units[space.words.neutral] @ basis.T, note)


def leanings_of(units: Matrix, axes: Space) -> tuple[Matrix, Rows]:
    """Return each word's bias, as in `WordScore`, and its nearest class, by the pairs in `axes`.

    The class is -1 where the bias is 0.
    """
    inside = (units @ axes.basis.T).astype(np.float64) * axes.has_direction
    biases = (
        inside[:, 0] if axes.words.direction_count == 1 else np.linalg.norm(inside, axis=1)
    ).round(5)
    nearest = (units @ axes.class_directions.T).argmax(axis=1)
    return biases + 0.0, np.where(biases == 0, -1, nearest)


def seems_debiased(space: Space, axes: Space) -> bool:
    """Return whether the debiased words lean far less than they would along a random direction."""
    if not axes.has_direction:
        return True
    units = space.units[np.flatnonzero(space.words.debiased)[: FREQUENCY_BANDS[2]]]
    by_chance = np.sqrt(len(axes.basis) / units.shape[1])
    lengths = np.linalg.norm(units @ axes.basis.T, axis=1)
    return bool(len(units) and lengths.mean() < DEBIASED_SHARE * by_chance)


def word_leanings(units: Matrix, axes: Space) -> list[tuple[float, str | None]]:
    """Return each word's bias, with the name of the class that it leans to, or None."""
    (biases, classes) = leanings_of(units, axes)
    names = [*axes.words.wordset.class_names, None]
    return [(float(bias), names[index]) for bias, index in zip(biases, classes, strict=True)]


def _mean_length(components: Matrix, note: str | None = None) -> Score:
    value = float(np.linalg.norm(components, axis=1).mean(dtype=np.float64))
    return Score(value, note, by_construction=value < ZERO)


def bias_by_frequency(space: Space, basis: Matrix) -> Scores:
    """Score the direct bias of all debiased words, in bands of frequency rank."""
    if space.words.vocabulary.is_unranked:
        return {f"direct_bias_by_rank/1-{FREQUENCY_BANDS[1]}": UNRANKED}
    components = space.units @ basis.T
    scores = {}
    for start, stop in pairwise(FREQUENCY_BANDS):
        rows = start + np.flatnonzero(space.words.debiased[start:stop])
        if len(rows):
            scores[f"direct_bias_by_rank/{start + 1}-{stop}"] = _mean_length(components[rows])
    return scores


def control_pairs_right(space: Space, axes: Space) -> Score:
    """Return the share of control groups in which every member leans most to its own class."""
    words = space.words
    if missing := shortage(words, "control"):
        return missing
    deviations = group_deviations(space.units[words.in_class_order(words.control)])
    if np.abs(deviations @ axes.basis.T).max() < ZERO:
        return Score(0.0, REMOVED, by_construction=True)
    leanings = deviations @ axes.class_directions.T
    return Score(
        float((leanings.argmax(axis=2) == np.arange(words.class_count)).all(axis=1).mean())
    )


def reversed_pairs(space: Space) -> Score:
    """Count the definitional and equalize groups that have a member on another class's side."""
    words = space.words
    groups = words.in_class_order(words.disjoint_groups())
    wrong = groups[group_leads(space.units, groups, space.class_directions) < 0]
    if len(wrong):
        return Score(float(len(wrong)), ", ".join(map(words.title, wrong)))
    outside = project_out(group_deviations(space.units[groups]), space.basis)
    return Score(0.0, by_construction=bool(np.abs(outside).max() < ZERO))  # they were equalized
