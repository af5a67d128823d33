"""A downstream task: a classifier on mean word vectors, and how evenly it serves the classes."""

import warnings
from dataclasses import dataclass
from itertools import compress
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

from softdebias.attribute.counterparts import swapped_in_texts
from softdebias.attribute.matching import Coverage, MatchedWords
from softdebias.geometry import Matrix
from softdebias.metrics.jackknife import Kept, jackknifed
from softdebias.metrics.space import Space
from softdebias.metrics.task_texts import TaskTexts
from softdebias.results import Score, Scores, undefined
from softdebias.words.vocabulary import Rows, Vocabulary

FOLDS = 5
RESAMPLES = 2_000
MIN_SHARE_KNOWN = 0.1


@dataclass(frozen=True)
class _Bags:
    """The texts in one vocabulary."""

    shares: csr_array  # [text, known word]
    rows: Rows  # of the known words, and then of their counterparts
    swapped: Rows
    coverage: Coverage


@dataclass(frozen=True)
class _Outcome:
    right: NDArray[np.bool_]  # by text, as is the next
    right_when_reweighted: NDArray[np.bool_]
    flips: Score
    class_accuracy: float


class Task:
    """Every variant gets the same folds, and is scored with all of its own words."""

    def __init__(self, texts: TaskTexts, threads: int | None = None) -> None:
        self._texts = texts
        self._threads = threads or -1  # all cores
        self._sizes = texts.sizes
        self._numbers = np.arange(len(texts.labels))
        self._bags = WeakKeyDictionary[Vocabulary, _Bags]()
        self._outcomes = WeakKeyDictionary[Space, _Outcome]()
        with warnings.catch_warnings(action="ignore"):  # of labels with fewer texts than folds
            folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
            self._folds = list(folds.split(texts.labels, texts.labels))

    @property
    def signs(self) -> dict[str, str]:
        first, second, *more = self._texts.class_names
        return {} if more else {"task/gap/": f"more often right for {first} than for {second}"}

    def coverage(self, words: MatchedWords) -> Coverage:
        return self._bags_in(words).coverage

    def scores(self, space: Space, baseline: Space | None) -> Scores:
        if not self._knows_enough(space):
            few = undefined("under a tenth of the task's tokens are in the vocabulary")
            return dict.fromkeys(("task/accuracy", "task/tpr_gap"), few)
        outcome = self._outcome(space.whole)
        reweighted = outcome.right_when_reweighted
        random = np.random.default_rng(0)
        hits = self._tally(outcome.right)
        gaps = self._gaps(hits, self._sizes)
        by_chance = _rms(self._gaps(self._shuffled(hits, random), self._sizes)).mean()
        labels = compress(self._texts.label_names, self._sizes.sum(axis=1))
        return {
            "task/accuracy": jackknifed(lambda kept: outcome.right[kept].mean(), self._numbers),
            "task/tpr_gap": self._gap(outcome.right, f"over {len(gaps)} labels"),
            "task/tpr_gap_floor": Score(float(by_chance)),
            **self._change(space, baseline, random),
            "task/reweighted_gap": self._gap(reweighted),
            "task/reweighted_accuracy": Score(float(reweighted.mean())),
            "task/class_accuracy": Score(outcome.class_accuracy),
            "task/flips": outcome.flips,
            **{f"task/gap/{n}": Score(float(gap)) for n, gap in zip(labels, gaps, strict=True)},
        }

    def _knows_enough(self, space: Space) -> bool:
        coverage = self.coverage(space.whole.words)
        return coverage.found > MIN_SHARE_KNOWN * coverage.listed

    def _bags_in(self, words: MatchedWords) -> _Bags:
        if words.vocabulary not in self._bags:
            found = [words.vocabulary.find(word) for word in self._texts.words]
            known = [column for column, row in enumerate(found) if row is not None]
            rows = np.array([found[column] for column in known], np.intp)
            counts = self._texts.counts[:, known]
            totals = counts.sum(axis=1)
            shares = csr_array(counts / np.maximum(totals, 1)[:, None])
            tokens = int(self._texts.counts.data.sum(dtype=float))
            coverage = Coverage(int(totals.sum(dtype=float)), tokens)
            self._bags[words.vocabulary] = _Bags(
                shares, rows, swapped_in_texts(words)[rows], coverage
            )
        return self._bags[words.vocabulary]

    def _outcome(self, space: Space) -> _Outcome:
        if space not in self._outcomes:
            texts = self._texts
            bags = self._bags_in(space.words)
            means = bags.shares @ space.units[bags.rows]
            swapped = bags.shares @ space.units[bags.swapped]
            label, label_swapped = self._predict(texts.labels, [means, swapped])
            (reweighted,) = self._predict(texts.labels, [means], is_reweighted=True)
            (group,) = self._predict(texts.classes, [means])
            is_forced = bool((means == swapped).all())
            flips = Score(float((label != label_swapped).mean()), None, is_forced)
            if (bags.rows == bags.swapped).all():
                flips = undefined("the texts have none of the word set's paired words or names")
            readable = float(balanced_accuracy_score(texts.classes, group))
            right = label == texts.labels, reweighted == texts.labels
            self._outcomes[space] = _Outcome(*right, flips, readable)
        return self._outcomes[space]

    def _predict(self, targets: Rows, versions: list[Matrix], is_reweighted: bool = False) -> Rows:
        """For each version of each text, by a classifier of the first that never saw that text."""
        predictions = np.empty((len(versions), len(targets)), np.intp)

        def predict_fold(training: Rows, test: Rows) -> None:
            model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
            weights = self._even_weights(training) if is_reweighted else None
            features = versions[0][training]
            model.fit(features, targets[training], logisticregression__sample_weight=weights)
            predictions[:, test] = [model.predict(version[test]) for version in versions]

        # On products this small, BLAS's threads cost far more than they give.
        with threadpool_limits(1):
            side_by_side = Parallel(self._threads, require="sharedmem")
            side_by_side(delayed(predict_fold)(*fold) for fold in self._folds)
        return predictions

    def _even_weights(self, training: Rows) -> Matrix:
        """Within each label, every class that it has weighs the same."""
        cells = self._texts.labels[training], self._texts.classes[training]
        counts = np.zeros_like(self._sizes)
        np.add.at(counts, cells, 1)
        even = counts.sum(axis=1) / np.maximum(1, (counts > 0).sum(axis=1))
        weights: Matrix = even[cells[0]] / counts[cells]
        return weights

    def _tally(self, chosen: NDArray[np.bool_]) -> Rows:
        """[label, class]: how many of the chosen texts, in the cells that count."""
        cells = self._texts.labels[chosen] * self._sizes.shape[1] + self._texts.classes[chosen]
        tally: Rows = np.bincount(cells, minlength=self._sizes.size).reshape(self._sizes.shape)
        return tally * (self._sizes > 0)

    def _gap(self, right: NDArray[np.bool_], note: str | None = None) -> Score:
        def of(kept: Kept) -> Any:
            return _rms(self._gaps(self._tally(right & kept), self._tally(kept)))

        return jackknifed(of, self._numbers, note)

    def _gaps(self, hits: Rows, sizes: Rows) -> Matrix:
        """For each label that counts: the first class's rate less the second's, or the range."""
        counts = self._sizes.any(axis=1)
        rates = hits[..., counts, :] / np.where(sizes > 0, sizes, np.nan)[counts]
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
        if baseline is None or not self._knows_enough(baseline):
            return dict.fromkeys(keys, undefined("it needs a baseline that knows the texts' words"))
        ours = self._outcome(space.whole).right
        theirs = self._outcome(baseline.whole).right
        kinds = ours & theirs, ours & ~theirs, ~ours & theirs, ~ours & ~theirs
        table = np.stack([self._tally(kind) for kind in kinds], axis=-1)
        shares = table / np.maximum(1, self._sizes)[..., None]
        drawn = random.multinomial(self._sizes, shares, (RESAMPLES, *self._sizes.shape))

        def change(counts: Rows) -> Any:
            both, only_ours, only_theirs, _ = np.moveaxis(counts, -1, 0)
            after = _rms(self._gaps(both + only_ours, self._sizes))
            return after - _rms(self._gaps(both + only_theirs, self._sizes))

        values = float(change(table)), 1.96 * float(change(drawn).std())
        return {key: Score(v, None, space is baseline) for key, v in zip(keys, values, strict=True)}


def _rms(gaps: Matrix) -> Any:
    return np.sqrt(np.square(gaps).mean(axis=-1))
