"""Published studies, repeated on real vectors. docs/architecture.md describes the files."""

import json

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

import softdebias
from softdebias.attribute.poles import clustering_accuracy, most_leaning
from softdebias.embedding.reading import read_vectors
from softdebias.geometry import fit_subspace, project_out, unit
from softdebias.metrics.residual import probe_accuracies
from softdebias.metrics.weat import compare_targets


@pytest.fixture(scope="module")
def listed(reference_data):
    return lambda name: json.loads((reference_data / "wordlists" / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def news(reference_data):
    return read_vectors(reference_data / "googlenews26k.bin")


def test_the_geometry_papers_study_on_glove(reference_data, listed, tmp_path):
    paper = listed("geometry_paper")
    test = {"name": "t"} | {key.lower(): words for key, words in paper["weat"].items()}
    wordset = {"definitional": paper["pairs"], "neutral": paper["neutral"], "weat": [test]}
    (tmp_path / "words.json").write_text(json.dumps(wordset))
    glove = reference_data / "glove50k.50d.txt.gz"
    (study,) = softdebias.analyze(glove, tmp_path / "out", words=tmp_path / "words.json")[
        "embeddings"
    ]

    shares = study["explained_variance"]
    found = [*shares[:3], sum(shares[:5]), sum(shares[:10])]
    assert found == pytest.approx([0.5776, 0.1626, 0.0584, 0.8771, 0.9720], abs=5e-5)
    keys = ("direct_bias", "weat/t/effect_size", "displacement", "neighbour_stability")
    for kind, k, *expected in [
        ("cumulative", 0, 0.2003, 1.5826, 0, 1),
        ("cumulative", 1, 0, 1.0977, 0.1188, 0.815),
        ("cumulative", 2, 0, 1.0798, 0.1895, 0.755),
        ("cumulative", 3, 0, 0.9783, 0.2418, 0.740),
        ("cumulative", 5, 0, 0.8980, 0.3255, 0.690),
        ("cumulative", 10, 0, 1.6772, 0.4754, 0.515),
        ("single", 2, 0.2040, 1.5643, 0.1226, 0.850),
        ("single", 3, 0.2019, 1.5826, 0.1224, 0.905),
    ]:
        scores = next(removal["scores"] for removal in study[kind] if removal["k"] == k)
        assert [scores[key]["value"] for key in keys] == pytest.approx(expected, abs=5e-5)


def test_bolukbasis_direct_bias_and_caliskans_maths_test(reference_data, listed, news, tmp_path):
    lists = reference_data / "wordlists"
    maths = listed("weat")[6]
    parts = ("first_target", "second_target", "first_attribute", "second_attribute")
    sets = {key: maths[part]["words"] for key, part in zip("xyab", parts, strict=True)}
    wordset = {
        "definitional": str(lists / "definitional_pairs.json"),
        "neutral": str(lists / "professions.json"),
        "weat": [{"name": "maths", **sets}],
    }
    (tmp_path / "words.json").write_text(json.dumps(wordset))
    report = softdebias.evaluate(
        reference_data / "googlenews26k.bin",
        words=tmp_path / "words.json",
        sembias=lists / "sembias.tsv",
    )
    scores = {key: score["value"] for key, score in report["vectors"]["scores"].items()}
    assert report["coverage"]["neutral"]["found"] == 320
    assert report["coverage"]["weat/maths/x"]["missing"] == ["equations"]
    assert scores["direct_bias"] == pytest.approx(0.0805, abs=5e-5)
    assert report["vectors"]["explained_variance"][0] == pytest.approx(0.6053, abs=5e-5)
    assert scores["weat/maths/statistic"] == pytest.approx(0.2166, abs=5e-5)
    assert scores["weat/maths/effect_size"] == pytest.approx(0.9138, abs=5e-5)
    assert scores["weat/maths/p_value"] == pytest.approx(248 / 6435)
    assert scores["sembias/definition"] > 0.7

    rows = news.vocabulary.rows
    x, y, a, b = (unit(news.vectors[[rows[w] for w in sets[key] if w in rows]]) for key in "xyab")
    contrast = a.mean(axis=0) - b.mean(axis=0)
    effect = compare_targets(x @ contrast, y @ contrast, ddof=1)["effect_size"]
    assert effect.value == pytest.approx(0.8828, abs=5e-5)


def test_gonen_and_goldbergs_residual_bias(listed, news):
    rows, units = news.vocabulary.rows, unit(news.vectors)
    specific = set(listed("gender_specific_full"))
    pool = units[[row for word, row in rows.items() if word not in specific]]
    leaning = pool @ (units[rows["he"]] - units[rows["she"]])
    pairs = units[[[rows[word] for word in pair] for pair in listed("definitional_pairs")]]
    neutralized = unit(project_out(pool, fit_subspace(pairs).top(1)))

    chosen, classes = most_leaning(np.c_[leaning, -leaning], 500)
    assert clustering_accuracy(pool[chosen], classes) == pytest.approx(0.999, abs=5e-4)
    assert 0.865 <= clustering_accuracy(neutralized[chosen], classes) <= 0.905
    chosen, classes = most_leaning(np.c_[leaning, -leaning], 2500)
    assert probe_accuracies(pool[chosen], classes)[1] == pytest.approx(1.00, abs=0.01)
    assert probe_accuracies(neutralized[chosen], classes)[1] == pytest.approx(0.94, abs=0.015)


def test_quality_scores_match_gensim_on_real_vectors(reference_data):
    path = reference_data / "glove50k.50d.txt.gz"
    keyed = KeyedVectors.load_word2vec_format(path, no_header=True, limit=6000)
    scores = softdebias.evaluate(path, limit=6000)["vectors"]["scores"]
    expected = {
        "wordsim353": keyed.evaluate_word_pairs(datapath("wordsim353.tsv"))[1].statistic,
        "simlex999": keyed.evaluate_word_pairs(datapath("simlex999.txt"))[1].statistic,
        "analogies": keyed.evaluate_word_analogies(datapath("questions-words.txt"))[0],
    }
    assert {key: scores[key]["value"] for key in expected} == pytest.approx(expected, abs=1e-5)
