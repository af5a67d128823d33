"""A downstream task: a classifier on mean word vectors, and how evenly it serves the classes."""

import warnings
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from softdebias.evaluation.space import Space
from softdebias.evaluation.task_texts import TaskTexts
from softdebias.geometry.subspace import Matrix
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows
from softdebias.wordsets.matching import Coverage, MatchedWords

FOLDS = 5
RESAMPLES = 2_000
MIN_SHARE_KNOWN = 0.1


@dataclass(frozen=True)
class _Outcome:
    right: NDArray[np.bool_]  # by text
    flips: Score
    class_accuracy: float


class Task:
    """The texts in one vocabulary. Every variant gets the same folds."""

    def __init__(self, texts: TaskTexts, words: MatchedWords) -> None:
        self._texts, self._sizes = texts, texts.sizes
        rows = [words.vocabulary.find(word) for word in texts.words]
        known = [column for column, row in enumerate(rows) if row is not None]
        self._rows = np.array([rows[column] for column in known], np.intp)
        self._swapped = swapped_rows(words)[self._rows]
        counts = texts.counts[:, known]
        totals = counts.sum(axis=1)
        self._shares = csr_array(counts / np.maximum(totals, 1)[:, None])
        self.coverage = Coverage(
            int(totals.sum(dtype=float)), int(texts.counts.data.sum(dtype=float))
        )
        self._outcomes = WeakKeyDictionary[Space, _Outcome]()
        with warnings.catch_warnings(action="ignore"):  # of labels with fewer texts than folds
            folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
            self._folds = list(folds.split(texts.labels, texts.labels))

    @property
    def signs(self) -> dict[str, str]:
        first, second, *more = self._texts.class_names
        return {} if more else {"task/gap/": f"more often right for {first} than for {second}"}

    def scores(self, space: Space, baseline: Space | None) -> Scores:
        if self.coverage.found <= MIN_SHARE_KNOWN * self.coverage.listed:
            few = undefined("under a tenth of the task's tokens are in the vocabulary")
            return dict.fromkeys(("task/accuracy", "task/tpr_gap"), few)
        outcome, random = self._outcome(space), np.random.default_rng(0)
        hits = self._tally(outcome.right)
        gaps = self._gaps(hits)
        labels = [
            name
            for name, row in zip(self._texts.label_names, self._sizes, strict=True)
            if row.any()
        ]
        return {
            "task/accuracy": Score(float(outcome.right.mean())),
            "task/tpr_gap": Score(float(_rms(gaps)), f"over {len(labels)} labels"),
            "task/tpr_gap_floor": Score(
                float(_rms(self._gaps(self._shuffled(hits, random))).mean())
            ),
            **self._change(space, baseline, random),
            "task/class_accuracy": Score(outcome.class_accuracy),
            "task/flips": outcome.flips,
            **{
                f"task/gap/{name}": Score(float(gap))
                for name, gap in zip(labels, gaps, strict=True)
            },
        }

    def _outcome(self, space: Space) -> _Outcome:
        if space not in self._outcomes:
            texts = self._texts
            means, swapped = (self._shares @ space.units[r] for r in (self._rows, self._swapped))
            label, label_swapped = self._predict(texts.labels, means, swapped)
            (group,) = self._predict(texts.classes, means)
            flips = Score(
                float((label != label_swapped).mean()), None, bool((means == swapped).all())
            )
            if (self._rows == self._swapped).all():
                flips = undefined("the texts have none of the word set's paired words or names")
            readable = float(balanced_accuracy_score(texts.classes, group))
            self._outcomes[space] = _Outcome(label == texts.labels, flips, readable)
        return self._outcomes[space]

    def _predict(self, targets: Rows, *versions: Matrix) -> Rows:
        """For each version of each text, by a classifier of the first that never saw that text."""
        predictions = np.empty((len(versions), len(targets)), np.intp)

        def predict_fold(training: Rows, test: Rows) -> None:
            model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
            model.fit(versions[0][training], targets[training])
            predictions[:, test] = [model.predict(version[test]) for version in versions]

        # On products this small, BLAS's threads cost far more than they give.
        with threadpool_limits(1):
            Parallel(-1, require="sharedmem")(delayed(predict_fold)(*fold) for fold in self._folds)
        return predictions

    def _tally(self, chosen: NDArray[np.bool_]) -> Rows:
        """[label, class]: how many of the chosen texts, in the cells that count."""
        tally = np.zeros_like(self._sizes)
        np.add.at(tally, (self._texts.labels[chosen], self._texts.classes[chosen]), 1)
        return tally * (self._sizes > 0)

    def _gaps(self, hits: Rows) -> Matrix:
        """For each label that counts: the first class's rate less the second's, or the range."""
        counts = self._sizes.any(axis=1)
        rates = hits[..., counts, :] / np.where(self._sizes > 0, self._sizes, np.nan)[counts]
        if rates.shape[-1] == 2:
            return np.asarray(rates[..., 0] - rates[..., 1])
        return np.asarray(np.nanmax(rates, axis=-1) - np.nanmin(rates, axis=-1))

    def _shuffled(self, hits: Rows, random: np.random.Generator) -> Rows:
        """[resample, label, class]: the hits, if classes were shuffled within each label."""
        draw = random.multivariate_hypergeometric
        by_label = zip(self._sizes, hits.sum(axis=1), strict=True)
        return np.stack([draw(sizes, total, RESAMPLES) for sizes, total in by_label], axis=1)

    def _change(self, space: Space, baseline: Space | None, random: np.random.Generator) -> Scores:
        """A paired bootstrap: each resample of the texts serves both."""
        keys = "task/tpr_gap_change", "task/tpr_gap_change_margin"
        if baseline is None:
            return dict.fromkeys(keys, undefined("it needs a baseline"))
        ours, theirs = self._outcome(space).right, self._outcome(baseline).right
        kinds = ours & theirs, ours & ~theirs, ~ours & theirs, ~ours & ~theirs
        table = np.stack([self._tally(kind) for kind in kinds], axis=-1)
        shares = table / np.maximum(1, self._sizes)[..., None]
        drawn = random.multinomial(self._sizes, shares, (RESAMPLES, *self._sizes.shape))

        def change(counts: Rows) -> Any:
            both, only_ours, only_theirs, _ = np.moveaxis(counts, -1, 0)
            return _rms(self._gaps(both + only_ours)) - _rms(self._gaps(both + only_theirs))

        values = float(change(table)), 1.96 * float(change(drawn).std())
        return {key: Score(v, None, space is baseline) for key, v in zip(keys, values, strict=True)}


def swapped_rows(words: MatchedWords) -> Rows:
    """For each row, that of its counterpart in the next class. First names are paired by rank."""
    swapped = np.arange(len(words.vocabulary))
    for groups in (words.names, words.control, words.groups_in_every_case()):
        swapped[groups] = np.roll(groups, -1, axis=1)
    for rule in words.wordset.swap:
        for recased in (str.title, str.lower):
            word, to = (words.vocabulary.rows.get(recased(w)) for w in (rule.word, rule.to))
            if word is not None and to is not None:
                swapped[word] = to
    return swapped


def _rms(gaps: Matrix) -> Any:
    return np.sqrt(np.square(gaps).mean(axis=-1))
