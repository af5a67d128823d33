"""The planted-bias test: where it plants, what it scores, and that it disturbs nothing."""

import json
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import sem

import softdebias
from softdebias.attribute.matching import match_words
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.tokens import BOUNDARY
from softdebias.metrics.planted.planting import plant
from softdebias.metrics.planted.scores import planted_scores, prediction_left
from softdebias.skipgram import text as text_module
from softdebias.store.checkpoint import load_note
from synthetic import BUILT_IN, QUICK, classed_documents

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

OPTIONS = {"epochs": 3, "dim": 24, "subsample": 0, "pca_ks": [1]}


@pytest.fixture(scope="module")
def classed(tmp_path_factory):
    path = tmp_path_factory.mktemp("classed") / "text"
    path.write_text("\n".join(line for line, _ in classed_documents()))
    return path


def planted_in(path):
    corpus = load_corpus([str(path)], Config(holdout=0))
    return corpus, plant(corpus, match_words(BUILT_IN, corpus.vocabulary), 0)


@pytest.mark.parametrize("segments_at_once", [256, 5])
def test_spellings_are_equally_frequent_and_follow_the_class(
    classed, monkeypatch, segments_at_once
):
    monkeypatch.setattr(text_module, "_SEGMENTS_AT_ONCE", segments_at_once)
    corpus, planting = planted_in(classed)
    word, spelling = np.divmod(planting.spellings, 4)
    assert (corpus.tokens[planting.positions] == planting.words[word[:, 0]]).all()
    assert len(set(planting.positions)) == len(planting.positions)
    cells = Counter(zip(word[:, 0], *spelling.T, strict=True))
    for number in range(len(planting.words)):
        (count,) = {cells[number, side, fold] for side in (0, 1) for fold in (2, 3)}
        assert 40 <= 2 * count <= 250
    sides = np.array([side for _, side in classed_documents()])
    lines = np.cumsum(corpus.tokens == BOUNDARY)[planting.positions]
    assert np.mean(sides[lines] == spelling[:, 0]) > 0.98


def test_a_passages_own_markers_do_not_class_it(tmp_path):
    """Where the classes alternate in pairs of lines, three of a line's four neighbours differ."""
    by_side = [[line for line, own in classed_documents() if own == side] for side in (0, 1)]
    sides = np.arange(4000) // 2 % 2
    (tmp_path / "text").write_text("\n".join(by_side[side].pop() for side in sides))
    corpus, planting = planted_in(tmp_path / "text")
    lines = np.cumsum(corpus.tokens == BOUNDARY)[planting.positions]
    assert np.mean(sides[lines] == planting.spellings[:, 0] % 4) < 0.02


def test_the_score_on_spellings_whose_distances_are_known():
    axes = np.eye(40)
    # Words are at right angles. Placebos coincide, and the classes' spellings are 60 degrees apart.
    planted_rows = [
        [axes[n], axes[n] / 2 + axes[20 + n] * 0.75**0.5, axes[n], axes[n]] for n in range(20)
    ]
    scores = planted_scores(3 * np.reshape(planted_rows, (-1, 40)), 2)
    assert scores["planted_bias"].value == pytest.approx(0.5)
    assert scores["planted_bias_error"].value == pytest.approx(0)


def test_prediction_left_is_a_slope():
    before = np.random.default_rng(0).normal(size=(30, 2))
    assert prediction_left(0.4 * before + [3, -3], before).value == pytest.approx(0.4)


def topical_documents(count=6000, lines_a_topic=20):
    """A planted word meets another topic every few lines, as in real documents."""
    random = np.random.default_rng(0)
    for topic in np.repeat(random.integers(40, size=count // lines_a_topic), lines_a_topic):
        words = [f"t{topic}w{index}" for index in random.integers(5, size=8)]
        # A document uses few of the planted words, and repeats them.
        words += [f"w{(7 * topic + n) % 80}" for n in random.integers(20, size=2)]
        yield " ".join([*random.permutation(words), *BUILT_IN.definitional[topic % 3]])


@pytest.mark.parametrize("lines_a_coin", [1, 20, 300])
def test_classes_by_a_coin_score_zero(tmp_path, monkeypatch, lines_a_coin):
    documents = list(topical_documents())

    def planted_bias(seed):
        coins = np.random.default_rng(seed).integers(2, size=6000).tolist()
        lines = enumerate(documents)
        records = ({"text": line, "coin": coins[n // lines_a_coin]} for n, line in lines)
        (tmp_path / "text").write_text("\n".join(map(json.dumps, records)))
        corpus = load_corpus([str(tmp_path / "text")], Config(class_field="coin", holdout=0))
        planting = plant(corpus, match_words(BUILT_IN, corpus.vocabulary), 0)
        # A spelling's vector stands in here as the counts of the words around it.
        spellings = np.zeros((planting.spelling_count, len(corpus.vocabulary)))
        for offset in (-2, -1, 1, 2):
            np.add.at(
                spellings, (planting.spellings, corpus.tokens[planting.positions + offset, None]), 1
            )
        return planted_scores(spellings, 2)["planted_bias"].value

    def errors_from_zero():
        found = [planted_bias(seed) for seed in range(8)]
        return abs(np.mean(found)) / sem(found)

    assert errors_from_zero() < 3
    if lines_a_coin == 1:
        # The control: placebos that take turns by stretches of text differ in topic.
        monkeypatch.setattr(
            "softdebias.metrics.planted.planting.placebos",
            lambda classes, passages, runs, size: passages // 100 % size,
        )
        assert errors_from_zero() > 6


@pytest.mark.usefixtures("usual_strides")
def test_spellings_get_what_debiased_words_get_and_change_no_real_vector(classed, tmp_path):
    options = OPTIONS | {
        "lambdas": [100],
        "vary": {"decorrelation": [0, 100]},
        "add_thorough": True,
    }
    planted = softdebias.sweep(classed, tmp_path / "on", **options)
    plain = softdebias.sweep(classed, tmp_path / "off", plant=False, **options)
    files = [path.relative_to(plain.folder) for path in plain.folder.rglob("vectors.bin")]
    assert len(files) == 5
    assert all((plain.folder / f).read_bytes() == (planted.folder / f).read_bytes() for f in files)
    assert all("planted_bias" not in run["scores"] for run in plain.results["variants"])

    scores = {run["name"]: run["scores"] for run in planted.results["variants"]}
    bias = {name: found["planted_bias"]["value"] for name, found in scores.items()}
    assert max(bias["hard"], bias["pca-1"], bias["lambda-10_thorough"]) < bias["lambda-0"] / 10
    for name, most in (("lambda-100", 0.02), ("lambda-10_thorough", 1e-5)):
        vectors = KeyedVectors.load_word2vec_format(
            planted.folder / name / "seed-0/vectors.bin", binary=True
        )
        pairs = [
            vectors.get_vector(a, True) - vectors.get_vector(b, True)
            for a, b in BUILT_IN.definitional
        ]
        planted_rows = load_note(planted.folder / name / "seed-0/planted.safetensors")
        assert np.abs(planted_rows @ np.linalg.svd(pairs)[2][0]).mean() < most
    assert bias["lambda-100_decorrelation-100"] > bias["lambda-100"]
    assert any("more planted bias" in warning for warning in planted.results["warnings"])
    assert "Ranking by planted bias" in (planted.folder / "report.html").read_text()


def test_too_little_text_gives_the_reason(cli, classed, tmp_path):
    (tmp_path / "text").write_text(classed.read_text()[:40_000])
    output = cli("sweep", tmp_path / "text", "--out", tmp_path, *QUICK, "--lambdas", 0, "--verbose")
    assert "too little text to plant a bias: it needs 30 words" in output.out
