"""A downstream task: a classifier on mean word vectors, and how evenly it serves the classes."""

import warnings
from dataclasses import dataclass
from itertools import compress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from softdebias.attribute.rewriting import twin
from softdebias.geometry import Matrix
from softdebias.io.turns import taking_turns
from softdebias.metrics.classifier import fitted_classifier
from softdebias.metrics.jackknife import Kept, jackknifed
from softdebias.metrics.space import ZERO, Space
from softdebias.metrics.task_bags import EncodedTexts
from softdebias.metrics.task_texts import TaskTexts
from softdebias.results import Score, Scores, undefined
from softdebias.threads import shared_out
from softdebias.words.vocabulary import Rows

FOLDS = 5
RESAMPLES = 2_000
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class _Outcome:
    """What the cross-validated classifiers achieve with one set of vectors."""

    right: NDArray[np.bool_]  # by text
    flips: Score
    class_accuracy: float


class Task:
    """A classification task. Each variant gets the same folds, and uses all of its own words."""

    def __init__(self, texts: TaskTexts, reweights_all: bool = False) -> None:
        self._reweights_all = reweights_all
        self._texts = texts
        self._sizes = texts.sizes
        self.encoded = EncodedTexts(texts.texts)
        self._outcomes = WeakKeyDictionary[Space, _Outcome]()
        # Copies of a text share the first one's fold, so that no text is both trained and tested.
        firsts = np.unique(texts.originals)
        folds = np.zeros(len(texts.labels), np.intp)
        # scikit-learn warns of a label that has fewer texts than folds, which does no harm here.
        with taking_turns(), warnings.catch_warnings(action="ignore"):
            splits = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
            for fold, (_, test) in enumerate(splits.split(firsts, texts.labels[firsts])):
                folds[firsts[test]] = fold
        folds = folds[texts.originals]
        self._folds = [
            (np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in range(FOLDS)
        ]
        # Copies are not independent samples either, so resampling counts each text once.
        rows = np.stack([texts.originals, texts.labels, texts.classes])
        self._is_distinct = np.isin(
            np.arange(len(folds)), np.unique(rows, axis=1, return_index=True)[1]
        )

    @property
    def signs(self) -> dict[str, str]:
        """What a positive score means, by the start of its key. Empty for over two classes."""
        first, second, *more = self._texts.class_names
        return {} if more else {"task/gap/": f"more often right for {first} than for {second}"}

    def scores(self, space: Space, baseline: Space | None) -> Scores:
        """Score the classifier's accuracy, its gaps between classes, and their change."""
        if not self.encoded.is_known_to(space):
            few = undefined("under a tenth of the task's tokens are in the vocabulary")
            return dict.fromkeys(("task/accuracy", "task/tpr_gap"), few)
        is_reweighted = self._reweights_all or baseline in (None, space)
        outcome = self._outcome(space.whole)
        random = np.random.default_rng(0)
        gaps = _gaps(self._tally(outcome.right), self._tally(np.ones_like(outcome.right)))
        labels = compress(self._texts.label_names, self._sizes.sum(axis=1))
        return {
            "task/accuracy": jackknifed(
                lambda kept: outcome.right[kept].mean(), self._texts.originals
            ),
            "task/tpr_gap": self._gap(outcome.right, f"over {len(gaps)} labels"),
            "task/tpr_gap_floor": Score(self._gap_by_chance(outcome.right, random)),
            **self._change(space, baseline, random),
            **(self._reweighted(space.whole) if is_reweighted else {}),
            "task/class_accuracy": Score(outcome.class_accuracy),
            "task/flips": outcome.flips,
            **{f"task/gap/{n}": Score(float(gap)) for n, gap in zip(labels, gaps, strict=True)},
        }

    def _reweighted(self, space: Space) -> Scores:
        """Score a classifier for which, within each label, all classes weigh the same."""
        labels = self._texts.labels
        (guesses,) = self._predict(labels, [self.encoded.vectors(space)], is_reweighted=True)
        return {
            "task/reweighted_gap": self._gap(guesses == labels),
            "task/reweighted_accuracy": Score(float((guesses == labels).mean())),
        }

    def _outcome(self, space: Space) -> _Outcome:
        """Cross-validate the classifiers of labels and of classes, once for each space."""
        if space not in self._outcomes:
            texts = self._texts
            means = self.encoded.vectors(space)
            swapped = self.encoded.vectors(space, twin)
            label, label_swapped = self._predict(texts.labels, [means, swapped])
            (group,) = self._predict(texts.classes, [means])
            is_forced = bool(np.abs(means - swapped).max() <= ZERO * np.abs(means).max())
            flips = Score(float((label != label_swapped).mean()), None, is_forced)
            if not self.encoded.differ(space, twin).any():
                flips = undefined("the texts have none of the word set's paired words or names")
            readable = float(balanced_accuracy_score(texts.classes, group))
            self._outcomes[space] = _Outcome(label == texts.labels, flips, readable)
        return self._outcomes[space]

    def _predict(self, targets: Rows, versions: list[Matrix], is_reweighted: bool = False) -> Rows:
        """Return cross-validated predictions, as [version, text].

        Each comes from a classifier that was trained on the first version of the other folds.
        """
        predictions = np.empty((len(versions), len(targets)), np.intp)

        def predict_fold(training: Rows, test: Rows) -> None:
            weights = self._even_weights(training) if is_reweighted else None
            predict = fitted_classifier(versions[0][training], targets[training], weights)
            predictions[:, test] = [predict(version[test]) for version in versions]

        shared_out(lambda fold: predict_fold(*fold), self._folds)
        return predictions

    def _even_weights(self, training: Rows) -> Matrix:
        """Weight the training texts so that, within each label, each class weighs the same."""
        cells = self._texts.labels[training], self._texts.classes[training]
        counts = np.zeros_like(self._sizes)
        np.add.at(counts, cells, 1)
        even = counts.sum(axis=1) / np.maximum(1, (counts > 0).sum(axis=1))
        weights: Matrix = even[cells[0]] / counts[cells]
        return weights

    def _tally(self, chosen: NDArray[np.bool_]) -> Rows:
        """Count the chosen texts, as [label, class], for the labels that have a gap.

        A cell with too few texts to count is 0.
        """
        cells = self._texts.labels[chosen] * self._sizes.shape[1] + self._texts.classes[chosen]
        tally: Rows = np.bincount(cells, minlength=self._sizes.size).reshape(self._sizes.shape)
        counted: Rows = (tally * (self._sizes > 0))[self._sizes.any(axis=1)]
        return counted

    def _gap(self, right: NDArray[np.bool_], note: str | None = None) -> Score:
        """Return the root mean square of the labels' gaps in true-positive rate."""

        def of(kept: Kept) -> Any:
            return _rms(_gaps(self._tally(right & kept), self._tally(kept)))

        return jackknifed(of, self._texts.originals, note)

    def _gap_by_chance(self, right: NDArray[np.bool_], random: np.random.Generator) -> float:
        """Return the mean gap if classes were shuffled within each label."""
        sizes = self._tally(self._is_distinct)
        totals = self._tally(right & self._is_distinct).sum(axis=1)
        squares = np.zeros(RESAMPLES)
        for of_label, total in zip(sizes, totals, strict=True):
            hits = random.multivariate_hypergeometric(of_label, total, RESAMPLES)
            squares += np.square(_gaps(hits, of_label))
        return float(np.sqrt(squares / len(sizes)).mean())

    def _change(self, space: Space, baseline: Space | None, random: np.random.Generator) -> Scores:
        """Score the gap's change from the baseline, with a 95% margin from a paired bootstrap."""
        keys = "task/tpr_gap_change", "task/tpr_gap_change_margin"
        if baseline is None or not self.encoded.is_known_to(baseline):
            return dict.fromkeys(keys, undefined("it needs a baseline that knows the texts' words"))
        ours = self._outcome(space.whole).right
        theirs = self._outcome(baseline.whole).right
        kinds = ours & theirs, ours & ~theirs, ~ours & theirs, ~ours & ~theirs

        def change(counts: Rows, sizes: Rows) -> Any:
            both, only_ours, only_theirs, _ = np.moveaxis(counts, -1, 0)
            after = _rms(_gaps(both + only_ours, sizes))
            return after - _rms(_gaps(both + only_theirs, sizes))

        table = np.stack([self._tally(kind) for kind in kinds], axis=-1)  # [label, class, kind]
        distinct = np.stack([self._tally(kind & self._is_distinct) for kind in kinds], axis=-1)
        sizes = distinct.sum(axis=-1)
        shares = distinct / np.maximum(1, sizes)[..., None]
        batches = np.array_split(np.arange(RESAMPLES), 1 + RESAMPLES * sizes.size // _CELLS_AT_ONCE)
        drawn = [
            change(random.multinomial(sizes, shares, (len(batch), *sizes.shape)), sizes)
            for batch in batches
        ]
        values = float(change(table, table.sum(axis=-1))), 1.96 * float(np.concatenate(drawn).std())
        return {key: Score(v, None, space is baseline) for key, v in zip(keys, values, strict=True)}


def _gaps(hits: Rows, sizes: Rows) -> Matrix:
    """Return the first class's hit rate less the second's, or with more classes, their range.

    Both arguments are counts, as [..., class].
    """
    rates = hits / np.where(sizes > 0, sizes, np.nan)
    if rates.shape[-1] == 2:
        return np.asarray(rates[..., 0] - rates[..., 1])
    return np.asarray(np.fmax.reduce(rates, axis=-1) - np.fmin.reduce(rates, axis=-1))


def _rms(gaps: Matrix) -> Any:
    return np.sqrt(np.square(gaps).mean(axis=-1))
