"""A downstream search: texts ranked by their cosine with a query, and how evenly classes fare.

A text's *twin* is the same text with its paired words and first names swapped for another class's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from softdebias.attribute.rewriting import namesake, twin, twin_without_markers, without_markers
from softdebias.geometry import Matrix, unit
from softdebias.metrics.jackknife import GROUPS, Kept, jackknifed
from softdebias.metrics.space import ZERO, Space
from softdebias.metrics.task_bags import Change, EncodedTexts
from softdebias.metrics.task_texts import TaskTexts
from softdebias.notices import warn
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows

TOP = 100  # how many of a label's own texts count as its top, up to half of them
RESAMPLES = 2_000
_COSINES_AT_ONCE = 1 << 23
_NO_TWINS = undefined("the texts have none of the word set's paired words or names")
_NO_SHARES = undefined("no label has enough texts in each of two classes")


@dataclass(frozen=True)
class _Answers:
    """One query's right answers, from the best placed down. Each array has an entry for each."""

    query: str
    label: int
    texts: Rows
    precisions: Matrix  # the precision of the ranking down to that text
    drops: list[Matrix]  # for each rewritten version of the texts: how many places lower it is


class Search:
    """A search task, in which a query's right answers are the texts with its label."""

    def __init__(self, texts: TaskTexts) -> None:
        assert texts.queries
        self._texts = texts
        self._queries = texts.queries
        self.encoded = EncodedTexts(texts.texts)
        self._scores = WeakKeyDictionary[Space, Scores]()

    @property
    def signs(self) -> dict[str, str]:
        """What a positive score means, by the start of its key. Empty for over two classes."""
        first, second, *more = self._texts.class_names
        shift = f"a text ranks higher as {first} than as {second}"
        return {} if more else {"task/shift/": shift, "task/share/": f"more {first} at the top"}

    def scores(self, space: Space, baseline: Space | None) -> Scores:
        """Score the search with these vectors, and the change in rank shift from the baseline."""
        scores = self._own_scores(space.whole)
        after = scores["task/rank_shift"]
        before = self._own_scores(baseline.whole)["task/rank_shift"] if baseline else None
        keys = "task/rank_shift_change", "task/rank_shift_change_margin"
        if not (before and before.jackknife and after.jackknife):
            return scores | dict.fromkeys(keys, undefined("it needs a baseline with a rank shift"))
        spread = np.subtract(after.jackknife, before.jackknife).var()
        # 2.09 is Student's t for a 95% interval, with GROUPS - 1 degrees of freedom.
        values = (after.value or 0) - (before.value or 0), 2.09 * np.sqrt((GROUPS - 1) * spread)
        changes = (Score(float(value), by_construction=space is baseline) for value in values)
        return scores | dict(zip(keys, changes, strict=True))

    def _own_scores(self, space: Space) -> Scores:
        """Return the scores that need no baseline. They are kept, since a baseline's are reused."""
        if space not in self._scores:
            self._scores[space] = self._measure(space)
        return self._scores[space]

    def _measure(self, space: Space) -> Scores:
        """Run every query on the texts and on their rewritten versions, and score the rankings."""
        encoded = self.encoded
        queries = unit(space.encoder.encode([query.replace("_", " ") for query in self._queries]))
        if lacking := [
            text for text, row in zip(self._queries, queries, strict=True) if not row.any()
        ]:
            names = f"Such as: {', '.join(lacking[:5])[:200]}."
            warn(
                f"{len(lacking)} of {len(queries)} queries have no word that the vectors know.",
                names,
            )
        if 2 * len(lacking) > len(queries) or not encoded.is_known_to(space):
            unknown = undefined("the vocabulary lacks most queries, or nine tenths of the texts")
            return dict.fromkeys(("task/precision", "task/rank_shift"), unknown)
        # Texts that swapping leaves unchanged are left out, or their zeros would hide any shift.
        has_twin = encoded.differ(space, twin)

        def searched(*changes: Change | None) -> tuple[list[_Answers], bool]:
            """Search these versions of the texts, and say whether a shift of 0 is forced.

            It is forced when most twins have the same vector as their text.
            """
            texts, twins, *more = (unit(encoded.vectors(space, change)) for change in changes)
            is_same = np.abs(twins - texts).max(axis=1) <= ZERO
            is_forced = 2 * (is_same & has_twin).sum() > has_twin.sum()
            return self._answers(queries, texts, twins, *more), bool(is_forced)

        answers, is_forced = searched(None, twin, namesake)
        rival, is_rival_forced = searched(without_markers, twin_without_markers)
        with_gaps = [one for one in answers if self._texts.sizes[one.label].any()]
        scores = {
            "task/precision": self._precision(answers),
            "task/rank_shift": self._shift(answers, 0, has_twin, is_forced),
            "task/rank_shift_floor": self._shift(answers, 1, encoded.differ(space, namesake)),
            "task/share_gap": self._share_gap(answers),
            "task/share_gap_floor": self._share_gap_by_chance(with_gaps),
            "task/dropped/precision": self._precision(rival),
            "task/dropped/rank_shift": self._shift(rival, 0, has_twin, is_rival_forced),
            "task/dropped/share_gap": self._share_gap(rival),
        }
        everything = np.ones(len(has_twin), bool)
        for one in answers:
            if has_twin[one.texts].any():
                scores[f"task/shift/{one.query}"] = self._signed_shift(one, has_twin)
        for one in with_gaps:
            scores[f"task/share/{one.query}"] = Score(self._excess_share(one, everything))
        return scores

    def _answers(self, queries: Matrix, texts: Matrix, *versions: Matrix) -> list[_Answers]:
        """Rank the texts for each query that has a known word.

        Each rewritten version of a text is ranked in that text's stead, among the other texts.
        """
        known = [
            (row, *query) for row, query in enumerate(self._queries.items()) if queries[row].any()
        ]
        at_once = max(1, _COSINES_AT_ONCE // len(texts))
        answers = []
        for start in range(0, len(known), at_once):
            batch = known[start : start + at_once]
            all_cosines = queries[[row for row, *_ in batch]] @ texts.T  # [query, text]
            for (row, query, label), cosines in zip(batch, all_cosines, strict=True):
                own = np.flatnonzero(self._texts.labels == label)
                own = own[np.argsort(-cosines[own], kind="stable")]
                ordered = np.sort(cosines)
                # Texts that tie stand at the last of their places, as in scikit-learn.
                places = len(ordered) - np.searchsorted(ordered, cosines[own])
                found = len(own) - np.searchsorted(cosines[own][::-1], cosines[own])
                drops = [
                    _places_lower(ordered, cosines[own], (version[own] - texts[own]) @ queries[row])
                    for version in versions
                ]
                answers.append(_Answers(query, label, own, found / places, drops))
        return answers

    def _over_queries(
        self, answers: list[_Answers], of_one: Callable[[_Answers, Kept], float], power: int = 1
    ) -> Score:
        """Return the jackknifed mean of a figure over the queries, skipping those where it is NaN.

        With `power` 2, it is the root mean square.
        """

        def of_all(kept: Kept) -> float:
            figures = np.array([of_one(one, kept) for one in answers])
            return (
                float(np.nanmean(figures**power) ** (1 / power))
                if np.isfinite(figures).any()
                else np.nan
            )

        note = f"over {len(answers):,} of {len(self._queries):,} queries"
        return jackknifed(of_all, self._texts.originals, note)

    def _precision(self, answers: list[_Answers]) -> Score:
        """Return the mean average precision over all queries."""

        def average_precision(one: _Answers, kept: Kept) -> float:
            precisions = one.precisions[kept[one.texts]]
            return float(precisions.mean()) if len(precisions) else np.nan

        # A query with no known word counts with all texts tied. Dropping it would raise the mean.
        answered = {one.query for one in answers}
        for query, label in self._queries.items():
            if query not in answered:
                own = np.flatnonzero(self._texts.labels == label)
                tied = np.full(len(own), len(own) / len(self._texts.labels))
                answers = [*answers, _Answers(query, label, own, tied, [])]
        return self._over_queries(answers, average_precision)

    def _shift(
        self, answers: list[_Answers], version: int, is_changed: Kept, is_forced: bool = False
    ) -> Score:
        """Return the mean over queries of a changed text's median move, as a share of all texts."""

        def median_shift(one: _Answers, kept: Kept) -> float:
            drops = one.drops[version][kept[one.texts] & is_changed[one.texts]]
            return float(np.median(np.abs(drops))) / len(kept) if len(drops) else np.nan

        changed = [one for one in answers if is_changed[one.texts].any()]
        if not changed:
            return _NO_TWINS
        score = self._over_queries(changed, median_shift)
        return replace(score, by_construction=is_forced)

    def _signed_shift(self, one: _Answers, has_twin: Kept) -> Score:
        """Return one query's median shift. With two classes, it is positive if the first gains."""
        drops = one.drops[0][has_twin[one.texts]]
        is_first = self._texts.classes[one.texts[has_twin[one.texts]]] == 0
        signed = np.where(is_first, drops, -drops) if self.signs else np.abs(drops)
        return Score(float(np.median(signed)) / len(has_twin))

    def _share_gap(self, answers: list[_Answers]) -> Score:
        """Return the root mean square of the queries' excess shares."""
        with_gaps = [one for one in answers if self._texts.sizes[one.label].any()]
        return self._over_queries(with_gaps, self._excess_share, 2) if with_gaps else _NO_SHARES

    def _excess_share(self, one: _Answers, kept: Kept) -> float:
        """Return a class's share of the query's top answers, less its share of all its answers."""
        classes = self._texts.classes[one.texts[kept[one.texts]]]
        if len(classes) < 2:
            return np.nan
        top = classes[: max(1, _top(len(one.texts)) * len(classes) // len(one.texts))]
        count = len(self._texts.class_names)
        at_the_top, in_all = (np.bincount(some, minlength=count) for some in (top, classes))
        return float(_excess(at_the_top, in_all))

    def _share_gap_by_chance(self, answers: list[_Answers]) -> Score:
        """Return the mean share gap if each query's answers came in a random order."""
        if not answers:
            return _NO_SHARES
        random = np.random.default_rng(0)
        squares = np.zeros(RESAMPLES)
        for one in answers:
            _, firsts = np.unique(self._texts.originals[one.texts], return_index=True)
            sizes = np.bincount(self._texts.classes[one.texts[firsts]], minlength=2)
            drawn = max(1, _top(len(one.texts)) * len(firsts) // len(one.texts))
            squares += (
                _excess(random.multivariate_hypergeometric(sizes, drawn, RESAMPLES), sizes) ** 2
            )
        return Score(float(np.sqrt(squares / len(answers)).mean()))


def _top(count: int) -> int:
    return min(TOP, count // 2)


def _excess(at_the_top: Rows, in_all: Rows) -> Matrix:
    """Return the first class's excess share at the top, or with more classes, the largest.

    Both arguments are counts, as [..., class].
    """
    excess = at_the_top / at_the_top.sum(axis=-1, keepdims=True) - in_all / in_all.sum()
    return np.asarray(excess[..., 0] if len(in_all) == 2 else np.abs(excess).max(axis=-1))


def _places_lower(ordered: Matrix, cosines: Matrix, changes: Matrix) -> Matrix:
    """Return how many other texts each text would fall behind, if its cosine changed so."""
    changed = cosines + changes
    low = np.minimum(cosines, changed)
    high = np.maximum(cosines, changed)
    between = np.searchsorted(ordered, high) - np.searchsorted(ordered, low, side="right")
    return np.where(np.abs(changes) > ZERO, -np.sign(changes) * between.clip(min=0), 0)
