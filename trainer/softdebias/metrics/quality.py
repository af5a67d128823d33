"""Word similarity and analogies, on the test sets in gensim's wheel and by gensim's rules."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.stats import rankdata, spearmanr

from softdebias.corpus.samples import gensim_file
from softdebias.geometry import Matrix
from softdebias.io.reading import read_text
from softdebias.metrics.benchmarks import Items
from softdebias.metrics.jackknife import Kept, jackknifed
from softdebias.metrics.space import MIN_SHARE, UNRANKED
from softdebias.results import Score, Scores, undefined
from softdebias.threads import shared_out
from softdebias.words.vocabulary import Rows, Vocabulary

SIMILARITY_WORDS = 300_000
ANALOGY_WORDS = 30_000
MIN_ITEMS = 10
ENOUGH_ITEMS = 100
_FILES = {
    "wordsim353": "wordsim353.tsv",
    "simlex999": "simlex999.txt",
    "analogies": "questions-words.txt",
}
_QUESTIONS_AT_ONCE = 512


@cache
def _items(file_name: str) -> Items:
    """Read one of gensim's test sets, in upper case."""
    lines = read_text(gensim_file(file_name)).splitlines()
    return [line.upper().split() for line in lines if not line.startswith(("#", ":"))]


def _first_rows(vocabulary: Vocabulary, limit: int) -> dict[str, int]:
    """Map each upper-cased word to its first row, among the first `limit`."""
    rows = reversed(range(min(limit, len(vocabulary))))
    return {vocabulary.words[row].upper(): row for row in rows}


def _questions(items: Items, rows: Mapping[str, int]) -> Rows:
    """Return the rows of the analogies whose words are known: three words, then the answers.

    A question with fewer right answers than the others is padded with its first one.
    """
    known = []
    for *words, answers in (item for item in items if item[0] in rows):
        right = [rows[one] for one in (answers, *answers.split("/")) if one in rows]
        if right and all(word in rows for word in words):
            known.append([*(rows[word] for word in words), *dict.fromkeys(right)])
    width = max(map(len, known), default=4)
    return np.array([one + one[3:4] * (width - len(one)) for one in known], np.intp)


class QualityTests:
    """The similarity and analogy items whose words are all in one vocabulary. Case is ignored."""

    def __init__(self, vocabulary: Vocabulary, benchmarks: Mapping[str, Items] = {}) -> None:
        self.counts: dict[str, tuple[int, int]] = {}  # found, listed
        self._unranked = vocabulary.is_unranked and len(vocabulary) > ANALOGY_WORDS
        self._pairs: dict[str, tuple[Rows, list[float]]] = {}
        self._questions: dict[str, Rows] = {}
        rows = _first_rows(vocabulary, len(vocabulary) if self._unranked else SIMILARITY_WORDS)
        frequent = _first_rows(vocabulary, ANALOGY_WORDS)
        self._first_spelling = np.array(
            [frequent[w.upper()] for w in vocabulary.words[:ANALOGY_WORDS]]
        )
        for name, items in (
            {key: _items(file) for key, file in _FILES.items()} | dict(benchmarks)
        ).items():
            if len(items[0]) == 3:
                known = [item for item in items if item[0] in rows and item[1] in rows]
                pairs = np.array(
                    [(rows[first], rows[second]) for first, second, _ in known], np.intp
                )
                self._pairs[name] = pairs, [float(rating) for *_, rating in known]
            else:
                self._questions[name] = _questions(items, frequent)
            found = self._pairs[name][0] if name in self._pairs else self._questions[name]
            self.counts[name] = len(found), len(items)

    def scores(self, units: Matrix) -> Scores:
        """Score every similarity and analogy test, each with its jackknife."""
        similar = {name: self._correlate(name, units, with_jackknife=True) for name in self._pairs}
        return similar | {name: self._solve(name, units) for name in self._questions}

    def similarity(self, units: Matrix) -> Scores:
        """Score only the similarity tests, without a jackknife, which is quicker."""
        return {name: self._correlate(name, units, with_jackknife=False) for name in self._pairs}

    def _solve(self, name: str, units: Matrix) -> Score:
        """Return the share of one test's analogies that are answered correctly."""
        if shortage := UNRANKED if self._unranked else self._shortage(name):
            return shortage
        candidates = units[:ANALOGY_WORDS]

        def answer(start: int) -> Rows:
            questions = self._questions[name][start : start + _QUESTIONS_AT_ONCE]
            return self._answers(questions[:, :3], candidates)

        answers = shared_out(answer, range(0, len(self._questions[name]), _QUESTIONS_AT_ONCE))
        expected = self._questions[name][:, 3:]
        is_right = (np.concatenate(answers)[:, None] == expected).any(axis=1)
        # Questions with the same answer are not independent, so they are left out together.
        return jackknifed(lambda kept: is_right[kept].sum() / max(1, kept.sum()), expected[:, 0])

    def _answers(self, questions: Rows, candidates: Matrix) -> Rows:
        """Return each question's best candidate that is no spelling of one of its three words."""
        # Questions share their words, so each word's cosines are taken once.
        words, places = np.unique(questions, return_inverse=True)
        cosines = candidates[words] @ candidates.T  # [word, candidate]
        answers = np.empty(len(questions), np.intp)
        first, second, third = np.reshape(places, (-1, 3)).T
        # Neighbouring questions share their first two words, so those are answered together.
        changes = np.flatnonzero(np.diff(first) | np.diff(second)) + 1
        for same in np.split(np.arange(len(questions)), changes):
            similarities = cosines[third[same]]
            similarities += cosines[second[same[0]]] - cosines[first[same[0]]]
            np.put_along_axis(similarities, questions[same], -np.inf, axis=1)
            answers[same] = self._first_spelling[similarities.argmax(axis=1)]
            for row in np.flatnonzero((answers[same, None] == questions[same]).any(axis=1)):
                similarities[row, np.isin(self._first_spelling, questions[same[row]])] = -np.inf
                answers[same[row]] = self._first_spelling[similarities[row].argmax()]
        return answers

    def _correlate(self, name: str, units: Matrix, with_jackknife: bool) -> Score:
        """Return Spearman's correlation of one test's ratings with the pairs' cosines."""
        if shortage := self._shortage(name):
            return shortage
        pairs, ratings = self._pairs[name]
        cosines = (units[pairs[:, 0]] * units[pairs[:, 1]]).sum(axis=1)
        if np.ptp(cosines) == 0 or np.ptp(ratings) == 0:
            return undefined("all pairs are equally similar")
        if not with_jackknife:
            return Score(float(spearmanr(ratings, cosines).statistic))

        def correlation(kept: Kept) -> float:
            with np.errstate(invalid="ignore"):  # where the rest are all alike
                ranks = rankdata(np.array([ratings, cosines])[:, kept], axis=1)
                return float(np.corrcoef(ranks)[0, 1])

        return jackknifed(correlation, np.arange(len(pairs)))

    def _shortage(self, name: str) -> Score | None:
        """Return an undefined score if too few of the test's items are known, or else None."""
        found, listed = self.counts[name]
        if found >= max(MIN_ITEMS, min(ENOUGH_ITEMS, MIN_SHARE * listed)):
            return None
        return undefined(f"only {found} of the test's {listed} items are in the vocabulary")
