"""The task's classifier against scikit-learn's, solved to the last digit."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from softdebias.metrics.classifier import fitted_classifier


def exact_guesses(features, labels, weights, new, c=1):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=c, solver="newton-cg", tol=1e-9))
    return model.fit(features, labels, logisticregression__sample_weight=weights).predict(new)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("label_count", "rows"), [(2, 150), (3, 30), (12, 600)])
def test_it_finds_the_same_optimum_on_correlated_features(label_count, rows, is_weighted):
    random = np.random.default_rng(0)
    causes = random.normal(size=(rows + 5000, 40))
    labels = 3 * (causes[:rows] @ random.normal(size=(40, label_count))).argmax(axis=1)
    mixed = 5 + causes * 0.8 ** np.arange(40) @ random.normal(size=(40, 40))
    mixed[:, 0] = 1
    features, new = np.split(mixed, [rows])
    weights = random.uniform(0.2, 1.8, rows) if is_weighted else None
    guesses = fitted_classifier(features.astype(np.float32), labels, weights)(new)
    assert np.mean(guesses != exact_guesses(features, labels, weights, new)) < 0.005
    assert np.mean(guesses != exact_guesses(features, labels, weights, new, c=2)) > 0.01


def test_few_texts_in_many_dimensions_need_no_principal_axes(monkeypatch):
    monkeypatch.setattr(np.linalg, "eigh", None)
    random = np.random.default_rng(0)
    causes = random.normal(size=(2100, 30))
    labels = causes[:100, :3].argmax(axis=1)
    features, new = np.split(causes @ random.normal(size=(30, 1000)), [100])
    guesses = fitted_classifier(features, labels)(new)
    assert np.mean(guesses != exact_guesses(features, labels, None, new)) < 0.005


def test_features_that_say_nothing_give_the_commonest_label():
    predict = fitted_classifier(np.zeros((9, 4), np.float32), np.array([2, 5, 5] * 3))
    assert predict(np.ones((2, 4), np.float32)).tolist() == [5, 5]
