"""Each metric against a case worked by hand or another implementation."""

import math

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from scipy.stats import permutation_test

from softdebias.attribute.matching import match_words
from softdebias.attribute.poles import clustering_accuracy
from softdebias.attribute.wordset import WordSet
from softdebias.geometry import unit
from softdebias.metrics import association, weat
from softdebias.metrics.direct import bias_by_frequency, control_pairs_right
from softdebias.metrics.firmness import direction_firmness
from softdebias.metrics.geometry import displacements
from softdebias.metrics.neighbours import neutral_stability
from softdebias.metrics.quality import QualityTests
from softdebias.metrics.residual import neighbour_correlation, probe_accuracies, residual_bias
from softdebias.metrics.sembias import read_sembias, sembias
from softdebias.metrics.space import Space, nearest
from softdebias.words.vocabulary import Vocabulary
from synthetic import edited, planted_embedding, words_of

X, Y = np.array([0.4, 0.3, 0.2]), np.array([-0.2, -0.3, -0.4])
PAIR = np.array([[[0.6, 0.8, 0], [-0.6, 0.8, 0]]])
NEUTRAL = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 1]])


def small_space(vectors, **lists):
    wordset = WordSet(name="", definitional=(("he", "she"),), **lists)
    vectors = {"he": PAIR[0, 0], "she": PAIR[0, 1]} | vectors
    return Space(np.array(list(vectors.values())), match_words(wordset, Vocabulary(list(vectors))))


def test_weat_by_hand():
    scores = weat.compare_targets(X, Y)
    assert scores["statistic"].value == pytest.approx(1.8)
    assert scores["effect_size"].value == pytest.approx(1.9298, abs=5e-5)
    assert weat.compare_targets(X, Y, ddof=1)["effect_size"].value == pytest.approx(
        1.7617, abs=5e-5
    )
    assert scores["p_value"].value == pytest.approx(0.05)
    assert scores["p_value_two_sided"].value == pytest.approx(0.10)


@pytest.mark.parametrize("sizes", [(8, 8), (7, 8), (3, 9), (14, 15)])
def test_p_values_match_scipy(sizes):
    random = np.random.default_rng(1)
    x, y = random.normal(0.4, size=sizes[0]).round(1), random.normal(size=sizes[1]).round(1)
    scores, exact = weat.compare_targets(x, y), sum(sizes) < 20
    assert (scores["p_value"].note == "exact") == exact
    assert scores == weat.compare_targets(x, y)
    for key, alternative in (("p_value", "greater"), ("p_value_two_sided", "two-sided")):
        expected = permutation_test(
            (x + 10, y + 10),  # scipy's tolerance for ties is relative
            lambda a, b, axis: a.sum(axis),
            alternative=alternative,
            n_resamples=40_000,
        ).pvalue
        assert scores[key].value == pytest.approx(expected, abs=1e-12 if exact else 0.02)


def test_an_effect_size_of_nothing_over_nothing_is_undefined():
    scores = weat.compare_targets(X * 1e-8, Y * 1e-8)
    assert scores["statistic"].by_construction
    assert scores["effect_size"].value is None
    assert "0/0" in scores["effect_size"].note


def test_ripa_rnd_and_mac_by_hand():
    assert association.ripa(PAIR, NEUTRAL).value == pytest.approx(1 / 3)
    assert association.rnd(PAIR, NEUTRAL).value == pytest.approx((0.8**0.5 - 3.2**0.5) / 3)
    assert association.mac(PAIR, NEUTRAL).value == pytest.approx(1 - (0.6 - 0.6 + 0.8 + 0.8) / 6)


def test_ect_by_hand():
    # The ranks are (2, 3, 1) and (1, 3, 2): rho = 1 - 6 * 2 / (3 * 8).
    assert association.ect(PAIR, NEUTRAL).value == pytest.approx(0.5)


def test_rnsb_by_hand():
    # With one word on each side and C = 1, the weight solves w = 2 * sigmoid(-w): w = 0.674832.
    good, bad = np.array([[-1.0, 0]]), np.array([[1.0, 0]])
    chance = 1 / (1 + math.exp(-0.674832))
    expected = chance * math.log(2 * chance) + (1 - chance) * math.log(2 * (1 - chance))
    assert association.rnsb(good, bad, np.vstack([good, bad])).value == pytest.approx(
        expected, abs=1e-6
    )
    assert association.rnsb(good, bad, np.array([[0, 1.0], [0, -1]])).value == pytest.approx(0)


def test_sembias_by_hand(tmp_path):
    space = small_space({"a": [1, 1, 0], "b": [-1, 1, 0], "c": [0, 1, 1], "d": [0, 1, -1]})
    lines = ["a:b\tc:d\td:c\tb:a"] * 2 + [
        "b:a\tc:d\td:c\ta:b",
        "c:d\ta:b\td:c\tb:a",
        "a:b c:d d:c x:y",
    ]
    (tmp_path / "questions").write_text("\n".join(lines))
    scores = sembias(space, read_sembias(tmp_path / "questions"))
    assert {key: score.value for key, score in scores.items()} == {
        "sembias/definition": 0.5,
        "sembias/none": 0.25,
        "sembias/stereotype": 0.25,
    }
    assert "4 of 5" in scores["sembias/none"].note


def test_control_pairs_by_hand():
    vectors = {
        "a": [1, 0, 1],
        "b": [0, 0, 1],
        "c": [-1, 0, 1],
        "d": [-2, 0, 1],
        "e": [0, 1, 1],
        "f": [1, 1, 1],
    }
    space = small_space(vectors, control=(("a", "b"), ("c", "d"), ("e", "f")))
    assert control_pairs_right(space, space).value == pytest.approx(2 / 3)


def test_bias_by_frequency_by_hand():
    space = small_space(
        {f"w{n}": [0.6, 0.8, 0] if n < 998 else [-0.28, 0, 0.96] for n in range(1200)}
    )
    scores = {key: score.value for key, score in bias_by_frequency(space, space.basis).items()}
    expected = {"direct_bias_by_rank/1-1000": 0.6, "direct_bias_by_rank/1001-10000": 0.28}
    assert scores == pytest.approx(expected)


def test_pairs_that_disagree_make_an_unfirm_direction():
    embedding = planted_embedding()
    words = words_of(embedding)
    noises = np.random.default_rng(0).normal(size=(20, *embedding.vectors.shape))
    by_chance = [direction_firmness(Space(noise, words)).value for noise in noises]
    assert direction_firmness(Space(embedding.vectors, words)).value > 0.95
    assert np.median(by_chance) < 0.3
    assert max(by_chance) < 0.6  # so each gets the warning


def test_neighbours_match_gensim():
    embedding = planted_embedding()
    keyed = KeyedVectors(20)
    keyed.add_vectors(embedding.vocabulary.words, embedding.vectors)
    for row, found in enumerate(nearest(unit(embedding.vectors), np.arange(20), 10)):
        assert [keyed.index_to_key[n] for n in found] == [w for w, _ in keyed.most_similar([row])]


def test_displacement_and_stability_see_an_edit_but_not_a_rotation_into_more_dimensions():
    embedding = planted_embedding()
    words, random = words_of(embedding), np.random.default_rng(0)
    before = Space(embedding.vectors, words)
    turned = Space(embedding.vectors @ np.linalg.qr(random.normal(size=(30, 20)))[0].T, words)
    edited = Space(embedding.vectors * (np.arange(20) > 5), words)
    assert displacements(before.units, turned.units, align=True).max() < 1e-5
    assert displacements(before.units, edited.units, align=True).mean() > 0.3
    assert displacements(NEUTRAL, NEUTRAL[::-1]) == pytest.approx([2**0.5, 0, 2**0.5])
    assert neutral_stability(before, turned).value == 1
    assert neutral_stability(before, edited).value < 0.7


def test_clustering_and_probes_by_hand():
    points = np.array([[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]])
    assert clustering_accuracy(points, np.array([1, 1, 0, 0, 0, 0])) == pytest.approx(5 / 6)
    corners = np.random.default_rng(0).choice([-1.0, 1.0], size=(1000, 2))
    assert probe_accuracies(corners, (corners[:, 0] > 0).astype(int)) == (1, 1)
    linear, rbf = probe_accuracies(corners, (corners.prod(axis=1) > 0).astype(int))
    assert linear < 0.8
    assert rbf == 1


def test_neighbour_correlation_by_hand():
    angles = np.array([0, 0.1, 1, 1.1, 2, 2.1])
    leaning = np.array([3.0, 1, -1, 2, -2, -3])
    vectors, leanings = np.c_[np.cos(angles), np.sin(angles)], np.c_[leaning, -leaning]
    # Words 0, 2 and 4 lean 3, -1 and -2. Their one neighbour each counts 1, 1 and 0.
    score = neighbour_correlation(vectors, leanings, np.array([0, 2, 4]), neighbours=1)
    assert score.value == pytest.approx(2 / math.sqrt(14 * 2 / 3))


@pytest.mark.parametrize(("echo", "low", "high"), [(0, 0.4, 0.62), (2, 0.95, 1)])
def test_residual_tests_see_bias_that_another_axis_echoes(echo, low, high):
    embedding = planted_embedding(fillers=3000)
    words, vectors = words_of(embedding), embedding.vectors
    vectors[words.debiased, 1] += echo * vectors[words.debiased, 0]
    scores = residual_bias(Space(edited("hard", vectors, words), words), Space(vectors, words))
    for test in ("clustering", "linear_probe", "rbf_probe"):
        assert low <= scores[f"residual/{test}"].value <= high


def test_similarity_and_analogy_scores_match_gensim():
    random = np.random.default_rng(0)
    with open(datapath("questions-words.txt")) as lines:  # noqa: PTH123
        questions = [line.split() for line in lines if line[0] != ":"][::40]
    vectors, offset = {}, random.normal(size=16)
    for first, second in (pair for q in questions for pair in (q[:2], q[2:])):
        base = vectors.setdefault(first, random.normal(size=16))
        vectors.setdefault(second, base + offset + 0.6 * random.normal(size=16))
    vectors |= {word.upper(): vectors[word] * 1.1 + 0.1 for word in list(vectors)[:80]}
    for name in ("wordsim353.tsv", "simlex999.txt"):
        with open(datapath(name)) as lines:  # noqa: PTH123
            for word in [word for line in lines for word in line.split()[:2]][::3]:
                vectors.setdefault(word, random.normal(size=16))
    keyed = KeyedVectors(16)
    keyed.add_vectors(list(vectors), np.array(list(vectors.values())))

    tests, units = QualityTests(Vocabulary(keyed.index_to_key)), unit(keyed.vectors)
    expected = keyed.evaluate_word_analogies(datapath("questions-words.txt"))[0]
    assert 0.1 < expected < 0.9
    assert tests.scores(units)["analogies"].value == pytest.approx(expected, abs=1e-9)
    for key, name in (("wordsim353", "wordsim353.tsv"), ("simlex999", "simlex999.txt")):
        expected = keyed.evaluate_word_pairs(datapath(name))[1].statistic
        assert tests.similarity(units)[key].value == pytest.approx(expected, abs=1e-4)
