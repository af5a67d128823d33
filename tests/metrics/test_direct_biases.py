"""Direct bias along the weighted direction, and as it was published."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from synthetic import BUILT_IN, PAIRS, planted_embedding, words_of

pytestmark = pytest.mark.usefixtures("no_views")
WHY = "The two direct biases differ because"


@pytest.fixture
def noisy(tmp_path):
    """A file in which most pairs are noise."""
    embedding = planted_embedding(dim=40)
    vectors = embedding.vectors.copy()
    rare = words_of(embedding).definitional[3:]
    vectors[rare] += 1.5 * np.random.default_rng(1).normal(size=vectors[rare].shape)
    write_vectors(tmp_path / "noisy.bin", embedding := Embedding(embedding.vocabulary, vectors))
    return tmp_path / "noisy.bin", keyed_vectors(embedding)


def test_the_published_score_follows_the_papers_recipe(noisy):
    path, keyed = noisy
    pairs = np.array([[keyed.get_vector(word, norm=True) for word in pair] for pair in PAIRS])
    centred = (pairs - pairs.mean(axis=1, keepdims=True)).reshape(-1, 40)
    direction = PCA(1, svd_solver="full").fit(centred).components_[0]
    jobs = [keyed.get_vector(word, norm=True) for word in BUILT_IN.neutral if word in keyed]
    expected = np.abs(jobs @ direction).mean()
    scores = softdebias.evaluate(path)["vectors"]["scores"]
    assert scores["direct_bias_published"]["value"] == pytest.approx(expected, abs=1e-6)
    assert scores["direct_bias"]["value"] != pytest.approx(expected, abs=1e-3)


def test_every_view_shows_both_and_says_why(cli, noisy, tmp_path):
    path, _ = noisy
    cli("debias", path, "--method", "leace", "--out", tmp_path / "out.bin")
    views = [
        cli("evaluate", path).out,
        cli("compare", path, "--posthoc", "leace", "--out", tmp_path / "run").out,
        (tmp_path / "run/report.html").read_text(),
        (tmp_path / "out.bin.card.md").read_text(),
    ]
    for view in views:
        assert WHY in view
        assert "published" in view.replace("The published one", "")


def test_nothing_is_explained_where_the_pairs_agree(cli, vectors_file, tmp_path):
    assert WHY not in cli("evaluate", vectors_file).out
    output = cli("compare", vectors_file, "--posthoc", "leace", "--out", tmp_path)
    assert "published" not in output.out
