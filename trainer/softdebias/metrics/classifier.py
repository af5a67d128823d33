"""A task's classifier: logistic regression (C = 1) on standardised features.

It has the same optimum as scikit-learn's. But mean word vectors are strongly correlated, so this
searches in coordinates in which the loss curves about equally in all directions. That takes a
fraction of the iterations.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import eye_array
from sklearn.preprocessing import StandardScaler

from softdebias.geometry import Matrix
from softdebias.words.vocabulary import Rows

_TOLERANCE = 3e-4  # roughly, how far one coordinate may still move the scores
# The next two guess at the loss's shape near its optimum. A bad guess only costs time.
_CURVATURE_LEFT = 0.3  # the curvature at the optimum, as a share of that at the start
# The texts on a label's decision border lie about this far towards the label's mean. Its scores are
# centred there, so that its coefficients and its intercept hardly interact.
_BORDER = 0.75
# Finding the axes costs dim ** 3, which few texts in many dimensions would not win back.
_AXES_PAY_OFF = 20
_FEW_SCORES = 5000


def fitted_classifier(
    features: Matrix, labels: Rows, weights: Matrix | None = None
) -> Callable[[Matrix], Rows]:
    """Fit the classifier, and return a function from new features to their predicted labels."""
    names, targets = np.unique(labels, return_inverse=True)
    scaler = StandardScaler().fit(features)

    def rows_of(new: Matrix) -> Matrix:
        """Standardise the features, and append a column of ones for the intercept."""
        standard = scaler.transform(new).astype(np.float32, copy=False)
        return np.pad(standard, ((0, 0), (0, 1)), constant_values=1)

    weights = np.ones(len(targets)) if weights is None else weights
    coefficients = _optimum(rows_of(features), targets, weights.astype(np.float32))
    return lambda new: names[(rows_of(new) @ coefficients.T).argmax(axis=1)]


class _Coordinates:
    """A preconditioner: the principal axes within labels, scaled by each label's curvature."""

    def __init__(self, features: Matrix, targets: Rows) -> None:
        counts = np.bincount(targets)
        means = np.array([features[targets == label].mean(axis=0) for label in range(len(counts))])
        within = features - means[targets]
        dim = features.shape[1]
        self.tolerance = _TOLERANCE * np.sqrt(len(targets))
        if dim**2 < _AXES_PAY_OFF * max(len(targets) * len(counts), _FEW_SCORES):
            squares, self._axes = np.linalg.eigh((within.T @ within).astype(np.float64))
        else:
            squares = np.square(within).sum(axis=0)
            self._axes = eye_array(dim)
            self.tolerance /= 10  # the loss then has flat valleys
        shares = counts / len(targets)
        curvatures = np.outer(shares * (1 - shares), np.append(squares.clip(min=0), len(targets)))
        self._scales = 1 / np.sqrt(_CURVATURE_LEFT * curvatures + 1)
        self._borders = _BORDER * means
        self.start = np.zeros(curvatures.shape)
        self.start[:, -1] = np.log(shares) / self._scales[:, -1]

    def coefficients(self, point: Matrix) -> Matrix:
        """Convert a point in these coordinates to the classifier's [label, column] coefficients."""
        found: Matrix = point.reshape(self._scales.shape) * self._scales
        found[:, :-1] = found[:, :-1] @ self._axes.T
        found[:, -1] -= (found[:, :-1] * self._borders).sum(axis=1)
        # What all labels share changes no prediction, so the optimum has none of it.
        found -= found.mean(axis=0)
        return found

    def gradient(self, by_coefficient: Matrix) -> Matrix:
        """Convert a gradient to these coordinates, by the steps of `coefficients` transposed."""
        found: Matrix = by_coefficient - by_coefficient.mean(axis=0)
        found[:, :-1] = (found[:, :-1] - found[:, -1:] * self._borders) @ self._axes
        found *= self._scales
        return found.ravel()


def _optimum(rows: Matrix, targets: Rows, weights: Matrix) -> Matrix:
    """Minimise the weighted, L2-penalised cross-entropy, and return the coefficients."""
    coordinates = _Coordinates(rows[:, :-1], targets)
    # For two labels scikit-learn fits one vector, the difference of our two. A doubled penalty
    # gives the same optimum.
    penalty = np.append(np.full(rows.shape[1] - 1, 2 if targets.max() == 1 else 1), 0)
    own = targets, np.arange(len(targets))

    def loss_and_gradient(point: Matrix) -> tuple[float, Matrix]:
        coefficients = coordinates.coefficients(point)
        scores = coefficients.astype(np.float32) @ rows.T  # [label, row]
        scores -= scores.max(axis=0)
        own_scores = scores[own]
        errors = np.exp(scores, out=scores)
        totals = errors.sum(axis=0)
        errors *= weights / totals
        errors[own] -= weights
        loss = (weights * (np.log(totals) - own_scores)).sum(dtype=np.float64)
        loss += (penalty * coefficients**2).sum() / 2
        return loss, coordinates.gradient(errors @ rows + penalty * coefficients)

    options = {"gtol": coordinates.tolerance, "ftol": 0, "maxiter": 1000}
    start = coordinates.start.ravel()
    found = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    return coordinates.coefficients(found.x)
