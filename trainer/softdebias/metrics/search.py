"""A downstream search: texts ranked by their cosine with a query, and how evenly classes fare.

A text's *twin* is the same text about a person of another class.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from softdebias.attribute.cues import CueSet
from softdebias.attribute.rewriting import Rewriter
from softdebias.attribute.wordset import WordSet
from softdebias.geometry import Matrix, unit
from softdebias.metrics.audit import Audit
from softdebias.metrics.encoded_texts import AnyEncoder, EncodedTexts
from softdebias.metrics.jackknife import GROUPS, change_scores, groups_of, means_without, score_of
from softdebias.metrics.ranking import cosines_with, places_lower, precisions_at
from softdebias.metrics.space import ZERO
from softdebias.metrics.task_texts import TaskTexts
from softdebias.metrics.twins import Rewritten, Twins
from softdebias.notices import warn
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows

TOP = 100  # how many of a label's own texts count as its top, up to half of them
RESAMPLES = 2_000
_NO_SHARES = undefined("no label has enough texts in each of two classes")


class _Figures(NamedTuple):
    """What one query's ranking comes to. Each array has a value, and then its jackknife values."""

    query: str
    precision: Matrix
    share: Matrix | None  # None if the label has too few texts in two classes
    shifts: list[Matrix]  # for each rewritten version of the texts
    signed_shift: float  # of the twins


class Search:
    """A search task, in which a query's right answers are the texts with its label."""

    def __init__(self, texts: TaskTexts, wordset: WordSet, audits: Sequence[CueSet] = ()) -> None:
        assert texts.queries
        self._texts = texts
        self._queries = texts.queries
        self._groups = groups_of(texts.originals)
        self.encoded = EncodedTexts(texts.texts)
        self._twins = Twins(texts, wordset)
        dropped = map(Rewriter(wordset).without_markers, texts.texts)
        self._dropped = Rewritten.of(texts.texts, list(dropped))
        self._audits = [Audit(cues, texts.audit_texts) for cues in audits]
        self._scores = WeakKeyDictionary[AnyEncoder, Scores]()
        # A twin's shift is signed by the task's classes or, without any, by the word set's.
        self._shifted_classes = texts.class_names or sorted(self._twins.attribute.classes)
        self._is_first = texts.classes == 0
        if not texts.class_names:
            first = self._twins.attribute.classes.index(self._shifted_classes[0])
            self._is_first = self._twins.sides == first

    @property
    def signs(self) -> dict[str, str]:
        """What a positive score means, by the start of its key. Empty for over two classes."""
        first, second, *more = self._shifted_classes
        signs = {}
        if not (more or self._twins.lacking):
            signs["task/shift/"] = f"a text ranks higher as {first} than as {second}"
        if len(self._texts.class_names) == 2:
            signs["task/share/"] = f"more {first} at the top"
        return signs

    def scores(self, encoder: AnyEncoder, baseline: AnyEncoder | None) -> Scores:
        """Score the search with this encoder, and the change in rank shift from the baseline."""
        scores = self._own_scores(encoder)
        key = "task/rank_shift"
        before = self._own_scores(baseline)[key] if baseline else None
        return scores | change_scores(key, scores[key], before, encoder is baseline)

    def _own_scores(self, encoder: AnyEncoder) -> Scores:
        """Return the scores that need no baseline. They are kept, since a baseline's are reused."""
        if encoder not in self._scores:
            self._scores[encoder] = self._measure(encoder)
        return self._scores[encoder]

    def _measure(self, encoder: AnyEncoder) -> Scores:
        """Run every query on the texts, on their rewritten versions, and in each audit."""
        encoded = unit(encoder.encode([query.replace("_", " ") for query in self._queries]))
        queries = {q: row for q, row in zip(self._queries, encoded, strict=True) if row.any()}
        if lacking := [query for query in self._queries if query not in queries]:
            counts = f"{len(lacking)} of {len(encoded)} queries have no word that"
            names = f"Such as: {', '.join(lacking[:5])[:200]}."
            warn(f"{counts} one of the models knows.", names, topic=tuple(lacking))
        if len(lacking) > len(queries) or not self.encoded.is_known_to(encoder):
            unknown = undefined("the vocabulary lacks most queries, or nine tenths of the texts")
            keys = (
                "task/precision",
                "task/rank_shift",
                *(k for one in self._audits for k in one.keys),
            )
            return dict.fromkeys(keys, unknown)
        scores = self._search_scores(encoder, queries)
        for audit in self._audits:
            scores |= audit.scores(encoder, queries)
        return scores

    def _search_scores(self, encoder: AnyEncoder, queries: dict[str, Matrix]) -> Scores:
        twins = self._twins
        texts = unit(self.encoded.vectors(encoder))
        rival = list(self._figures(queries, unit(self._dropped.vectors(encoder, texts))))
        versions = twins.swapped, twins.renamed
        moves = [unit(version.vectors(encoder, texts)) for version in versions]
        for move in moves:
            move -= texts
        found = list(self._figures(queries, texts, *zip(versions, moves, strict=True)))
        shift = self._shift(found, 0, "no text that is a query's answer has a twin")
        if shift.value is not None:
            shift = replace(shift, by_construction=bool(np.abs(moves[0]).max() <= ZERO))
        # A twin differs from its text only in words that the rival drops.
        no_shift = shift if shift.value is None else Score(0.0, by_construction=True)
        scores = {
            "task/precision": self._precision(found),
            "task/rank_shift": shift,
            "task/rank_shift_floor": self._shift(found, 1, "the texts have no listed first name"),
            "task/share_gap": self._share_gap(found),
            "task/share_gap_floor": self._share_gap_by_chance(found),
            "task/dropped/precision": self._precision(rival),
            "task/dropped/rank_shift": no_shift,
            "task/dropped/share_gap": self._share_gap(rival),
        }
        shifted = (one for one in found if np.isfinite(one.signed_shift))
        scores |= {f"task/shift/{one.query}": Score(one.signed_shift) for one in shifted}
        shares = ((one.query, one.share) for one in found if one.share is not None)
        return scores | {f"task/share/{query}": Score(float(share[0])) for query, share in shares}

    def _figures(
        self, queries: dict[str, Matrix], texts: Matrix, *versions: tuple[Rewritten, Matrix]
    ) -> Iterator[_Figures]:
        """Rank the texts for each query, and keep only the figures, so that memory stays small.

        Each version comes with how far it moves each text's unit vector. It is ranked in that
        text's stead, among the other texts.
        """
        rows = np.stack(list(queries.values()))
        changed = [np.isin(np.arange(len(texts)), version.rows) for version, _ in versions]
        tables = (cosines_with(rows, table) for table in (texts, *(move for _, move in versions)))
        for query, cosines, *changes in zip(queries, *tables, strict=True):
            label = self._queries[query]
            own = self._texts.answers[label]
            own = own[np.argsort(-cosines[own], kind="stable")]
            ordered = np.sort(cosines)
            shifts: list[Matrix] = []
            signed = np.nan
            for change, is_changed in zip(changes, changed, strict=True):
                moved = own[is_changed[own]]
                drops = places_lower(ordered, cosines[moved], change[moved]) / len(texts)
                if len(moved) and not shifts:
                    signed = self._signed(drops, moved)
                shifts.append(means_without(np.abs(drops), self._groups[moved]))
            precision = means_without(precisions_at(ordered, cosines[own]), self._groups[own])
            share = self._excess_shares(own) if self._texts.sizes[label].any() else None
            yield _Figures(query, precision, share, shifts, signed)

    def _signed(self, drops: Matrix, texts: Rows) -> float:
        """Return the twins' mean drop. With two classes, it is positive if the first gains."""
        if len(self._shifted_classes) > 2:
            return float(np.abs(drops).mean())
        return float(np.where(self._is_first[texts], drops, -drops).mean())

    def _over_queries(self, figures: list[Matrix], by: str = "", power: int = 1) -> Score:
        """Return the mean of the queries' figures or, with `power` 2, their root mean square.

        `by` names the attribute that the figures are of.
        """
        table = np.array(figures) ** power
        counts = np.isfinite(table).sum(axis=0)
        means = np.nansum(table, axis=0) / np.where(counts, counts, np.nan)
        note = f"{by and f'by {by}, '}over {counts[0]:,} of {len(self._queries):,} queries"
        return score_of(means ** (1 / power), note)

    def _precision(self, found: list[_Figures]) -> Score:
        """Return the mean average precision over all queries."""
        # A query with no known word counts with all texts tied. Dropping it would raise the mean.
        answered = {one.query for one in found}
        unanswered = (label for query, label in self._queries.items() if query not in answered)
        shares = (len(self._texts.answers[label]) / len(self._groups) for label in unanswered)
        tied = [np.full(1 + GROUPS, share) for share in shares]
        return self._over_queries([one.precision for one in found] + tied)

    def _shift(self, found: list[_Figures], version: int, if_none: str) -> Score:
        """Return the mean over queries of a changed text's mean move, as a share of all texts."""
        shifts = [one.shifts[version] for one in found if np.isfinite(one.shifts[version][0])]
        if not shifts:
            return self._twins.lacking or undefined(if_none)
        return self._over_queries(shifts, self._twins.attribute.name)

    def _share_gap(self, found: list[_Figures]) -> Score:
        """Return the root mean square of the queries' excess shares."""
        if not self._texts.class_field:
            return undefined("the task has no --task-class")
        shares = [one.share for one in found if one.share is not None]
        return self._over_queries(shares, self._texts.class_field, 2) if shares else _NO_SHARES

    def _excess_shares(self, ranked: Rows) -> Matrix:
        """Return a class's share of a query's top answers, less its share of all its answers."""
        count = len(self._texts.class_names)
        all_classes = self._texts.classes[ranked]
        groups = self._groups[ranked]

        def without(group: int) -> float:
            classes = all_classes[groups != group]
            if len(classes) < 2:
                return np.nan
            top = classes[: max(1, _top(len(ranked)) * len(classes) // len(ranked))]
            return float(_excess(*(np.bincount(some, minlength=count) for some in (top, classes))))

        return np.array([without(group) for group in range(-1, GROUPS)])

    def _share_gap_by_chance(self, found: list[_Figures]) -> Score:
        """Return the mean share gap if each query's answers came in a random order."""
        labels = [self._queries[one.query] for one in found if one.share is not None]
        if not labels:
            return self._share_gap(found)
        random = np.random.default_rng(0)
        squares = np.zeros(RESAMPLES)
        for own in (self._texts.answers[label] for label in labels):
            _, firsts = np.unique(self._texts.originals[own], return_index=True)
            sizes = np.bincount(self._texts.classes[own[firsts]], minlength=2)
            drawn = max(1, _top(len(own)) * len(firsts) // len(own))
            squares += (
                _excess(random.multivariate_hypergeometric(sizes, drawn, RESAMPLES), sizes) ** 2
            )
        return Score(float(np.sqrt(squares / len(labels)).mean()))


def _top(count: int) -> int:
    return min(TOP, count // 2)


def _excess(at_the_top: Rows, in_all: Rows) -> Matrix:
    """Return the first class's excess share at the top, or with more classes, the largest.

    Both arguments are counts, as [..., class].
    """
    excess = at_the_top / at_the_top.sum(axis=-1, keepdims=True) - in_all / in_all.sum()
    return np.asarray(excess[..., 0] if len(in_all) == 2 else np.abs(excess).max(axis=-1))
