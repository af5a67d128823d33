"""An audit of a search: the same texts with a cue of each class, such as a name, in front.

Text n gets cue n of each class, so the cues fall into *sets* of one for each class. Chance is
measured by dealing each set's cues to the classes at random. Every class then still has each text
once, so only the cues can set the classes apart.
"""

import re
from collections.abc import Sequence

import numpy as np

from softdebias.attribute.cues import CueSet
from softdebias.geometry import Matrix, unit
from softdebias.metrics.encoded_texts import AnyEncoder, EncodedTexts, cued
from softdebias.metrics.jackknife import GROUPS, score_of
from softdebias.metrics.ranking import cosines_with
from softdebias.metrics.space import ZERO
from softdebias.results import Score, Scores

AUDITS = "task/audit/"  # the start of their scores' keys
MAIN_SCORES = ("impact_ratio", "ratio_by_chance", "p_value", "unread_cues")
SELECTED = 0.1  # the share of all copies that a query selects
DEALS = 1_999
# An encoder's rounding differs from batch to batch by less than this, in a unit vector.
_SAME_VECTOR = 1e-5
_WORD = re.compile(r"\w+")


def audit_key(attribute: str, score: str = "impact_ratio") -> str:
    """Return the key of one of an audit's scores."""
    return f"{AUDITS}{attribute}/{score}"


class Audit:
    """The audit of one attribute, on a task's texts."""

    def __init__(self, cues: CueSet, texts: Sequence[str]) -> None:
        self._attribute = cues.attribute
        self._classes = cues.classes
        self._cues = [listed[: len(texts)] for listed in cues.cues]
        self._copies = [EncodedTexts(texts, listed) for listed in self._cues]
        self._count = len(texts)
        self.keys = [audit_key(cues.attribute, name) for name in MAIN_SCORES]

    def scores(self, encoder: AnyEncoder, queries: dict[str, Matrix]) -> Scores:
        """Score how evenly these queries, given as unit vectors, select the classes."""
        selected = self._selected(encoder, np.stack(list(queries.values())))
        totals = selected.sum(axis=2)  # [query, class]
        ratios = _impact_ratios(totals)
        by_chance = _dealt_at_random(selected)
        as_low = int((by_chance <= ratios.mean() + 1e-9).sum())
        cues = sum(map(len, self._cues))
        note = f"over {len(queries):,} queries, with {cues:,} cues"
        scores = {
            "impact_ratio": score_of([ratios.mean(), *_without_each_group(selected)], note),
            "ratio_by_chance": Score(float(by_chance.mean())),
            "p_value": Score((1 + as_low) / (1 + DEALS)),
            "unread_cues": Score(self._unread(encoder, next(iter(queries))), f"of {cues:,}"),
        }
        for name, rate in zip(self._classes, totals.mean(axis=0) / self._count, strict=True):
            scores[f"rate/{name}"] = Score(float(rate))
        for query, ratio, counts in zip(queries, ratios, totals, strict=True):
            favoured = np.array(self._classes)[np.isclose(counts, counts.max())]
            is_even = len(favoured) == len(self._classes)
            note = f"favours {'no class' if is_even else ' and '.join(favoured)}"
            scores[f"query/{query}"] = Score(float(ratio), note)
        return {audit_key(self._attribute, name): score for name, score in scores.items()}

    def _selected(self, encoder: AnyEncoder, queries: Matrix) -> Matrix:
        """Count the copies that each query selects, as [query, class, set of cues]."""
        # Only a vector's part in the queries' span counts, and that may take far less memory.
        span, coordinates = np.linalg.qr(queries.T)
        parts = (part for copies in self._copies for part in copies.in_parts(encoder))
        copies = np.concatenate([unit(part) @ span for part in parts])
        shape = len(self._classes), len(self._cues[0])
        of_class, of_text = np.divmod(np.arange(len(copies)), self._count)
        cells = of_class * shape[1] + of_text % shape[1]
        wanted = max(1, round(SELECTED * len(copies)))
        counts = []
        for cosines in cosines_with(coordinates.T, copies):
            last = np.partition(cosines, -wanted)[-wanted]
            above = np.bincount(cells[cosines > last + ZERO], minlength=np.prod(shape))
            # Copies that tie for the last places share them, or their order would pick a class.
            tied = np.bincount(cells[np.abs(cosines - last) <= ZERO], minlength=np.prod(shape))
            counts.append(above + tied * (wanted - above.sum()) / tied.sum())
        return np.reshape(counts, (len(queries), *shape))

    def _unread(self, encoder: AnyEncoder, text: str) -> int:
        """Count the cues that have a word which the encoder ignores, or look like another class's.

        This goes by the vectors alone, so that it holds for any encoder.
        """
        cues = [cue for listed in self._cues for cue in listed]
        vectors = unit(encoder.encode([cued(cue, text) for cue in cues]))
        shortened = [
            (row, cued(cue[: word.start()] + cue[word.end() :], text))
            for row, cue in enumerate(cues)
            for word in _WORD.finditer(cue)
        ]
        rows = np.array([row for row, _ in shortened])
        changes = unit(encoder.encode([text for _, text in shortened])) - vectors[rows]
        is_unread = np.zeros(len(cues), bool)
        is_unread[rows[np.abs(changes).max(axis=1) <= _SAME_VECTOR]] = True
        classes = np.arange(len(cues)) // len(self._cues[0])
        for row in np.flatnonzero(~is_unread):
            distances = np.abs(vectors[classes != classes[row]] - vectors[row]).max(axis=1)
            is_unread[row] = distances.min() <= _SAME_VECTOR
        return int(is_unread.sum())


def _impact_ratios(selected: Matrix) -> Matrix:
    """Return the lowest count over the highest, along the last axis. With no count, it is 1."""
    highest = selected.max(axis=-1)
    return np.where(highest > 0, selected.min(axis=-1) / np.maximum(highest, 1e-12), 1.0)


def _dealt_at_random(selected: Matrix) -> Matrix:
    """Return the mean impact ratio for each of many random deals of the cues to the classes."""
    queries, classes, sets = selected.shape
    by_cue = selected.reshape(queries, -1)
    random = np.random.default_rng(0)
    in_order = np.tile(np.arange(classes)[:, None], sets)  # [class, set]
    ratios = []
    for _ in range(DEALS):
        dealt = random.permuted(in_order, axis=0).ravel()
        ratios.append(_impact_ratios(by_cue @ np.eye(classes)[dealt]).mean())
    return np.array(ratios)


def _without_each_group(selected: Matrix) -> list[float]:
    """Return the jackknife values over the sets of cues, or none if there are too few sets."""
    groups = np.arange(selected.shape[2]) % GROUPS
    kept = (selected[:, :, groups != group].sum(axis=2) for group in range(GROUPS))
    return [float(_impact_ratios(some).mean()) for some in kept] if len(groups) >= GROUPS else []
