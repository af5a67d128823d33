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

from softdebias.attribute.wordset import WordSet
from softdebias.geometry import Matrix
from softdebias.io.turns import taking_turns
from softdebias.metrics.classifier import fitted_classifier
from softdebias.metrics.encoded_texts import AnyEncoder, EncodedTexts
from softdebias.metrics.jackknife import Kept, change_scores, jackknifed
from softdebias.metrics.space import ZERO
from softdebias.metrics.task_texts import TaskTexts
from softdebias.metrics.twins import Twins
from softdebias.results import Score, Scores, undefined
from softdebias.threads import shared_out
from softdebias.words.vocabulary import Rows

FOLDS = 5
RESAMPLES = 2_000


@dataclass(frozen=True)
class _Outcome:
    """What the cross-validated classifiers achieve with one set of vectors."""

    right: NDArray[np.bool_]  # by text
    flips: Score
    class_accuracy: float
    reweighted: Scores  # empty if they were not asked for


class Task:
    """A classification task. Each variant gets the same folds, and uses all of its own words."""

    def __init__(self, texts: TaskTexts, wordset: WordSet, reweights_all: bool = False) -> None:
        self._reweights_all = reweights_all
        self._texts = texts
        self._sizes = texts.sizes
        self.encoded = EncodedTexts(texts.texts)
        self._twins = Twins(texts, wordset)
        self._outcomes = WeakKeyDictionary[AnyEncoder, _Outcome]()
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

    def scores(self, encoder: AnyEncoder, baseline: AnyEncoder | None) -> Scores:
        """Score the classifier's accuracy, its gaps between classes, and their change."""
        if not self.encoded.is_known_to(encoder):
            few = undefined("under a tenth of the task's tokens are in the vocabulary")
            return dict.fromkeys(("task/accuracy", "task/tpr_gap"), few)
        is_reweighted = self._reweights_all or baseline in (None, encoder)
        outcome = self._outcome(encoder, is_reweighted)
        gaps = _gaps(self._tally(outcome.right), self._tally(np.ones_like(outcome.right)))
        labels = compress(self._texts.label_names, self._sizes.sum(axis=1))
        gap = self._gap(outcome.right, f"by {self._texts.class_field}, over {len(gaps)} labels")
        before = None
        if baseline and self.encoded.is_known_to(baseline):
            before = self._gap(self._outcome(baseline, True).right)
        return {
            "task/accuracy": jackknifed(
                lambda kept: outcome.right[kept].mean(), self._texts.originals
            ),
            "task/tpr_gap": gap,
            "task/tpr_gap_floor": Score(self._gap_by_chance(outcome.right)),
            **change_scores("task/tpr_gap", gap, before, encoder is baseline),
            **outcome.reweighted,
            "task/class_accuracy": Score(outcome.class_accuracy),
            "task/flips": outcome.flips,
            **{f"task/gap/{n}": Score(float(gap)) for n, gap in zip(labels, gaps, strict=True)},
        }

    def _reweighted(self, vectors: Matrix) -> Scores:
        """Score a classifier for which, within each label, all classes weigh the same."""
        labels = self._texts.labels
        (guesses,) = self._predict(labels, [vectors], is_reweighted=True)
        return {
            "task/reweighted_gap": self._gap(guesses == labels),
            "task/reweighted_accuracy": Score(float((guesses == labels).mean())),
        }

    def _outcome(self, encoder: AnyEncoder, is_reweighted: bool) -> _Outcome:
        """Cross-validate the classifiers of labels and of classes, once for each encoder."""
        known = self._outcomes.get(encoder)
        if not known or (is_reweighted and not known.reweighted):
            texts = self._texts
            means = self.encoded.vectors(encoder)
            swapped = self._twins.swapped.vectors(encoder, means)
            label, label_swapped = self._predict(texts.labels, [means, swapped])
            (group,) = self._predict(texts.classes, [means])
            is_forced = bool(np.abs(means - swapped).max() <= ZERO * np.abs(means).max())
            note = f"by {self._twins.attribute.name}"
            self._outcomes[encoder] = _Outcome(
                label == texts.labels,
                self._twins.lacking
                or Score(float((label != label_swapped).mean()), note, is_forced),
                float(balanced_accuracy_score(texts.classes, group)),
                self._reweighted(means) if is_reweighted else {},
            )
        return self._outcomes[encoder]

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

    def _gap_by_chance(self, right: NDArray[np.bool_]) -> float:
        """Return the mean gap if classes were shuffled within each label."""
        sizes = self._tally(self._is_distinct)
        totals = self._tally(right & self._is_distinct).sum(axis=1)
        random = np.random.default_rng(0)
        squares = np.zeros(RESAMPLES)
        for of_label, total in zip(sizes, totals, strict=True):
            hits = random.multivariate_hypergeometric(of_label, total, RESAMPLES)
            squares += np.square(_gaps(hits, of_label))
        return float(np.sqrt(squares / len(sizes)).mean())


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
