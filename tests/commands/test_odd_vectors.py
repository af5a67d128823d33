"""Vectors on which a score would be a guess."""

import json
from functools import cache

import numpy as np
import pytest
from gensim.models import KeyedVectors

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.attribute.loading import load_wordset
from softdebias.commands import debias as debiasing
from softdebias.embedding.embedding import Embedding
from softdebias.methods.posthoc.table import METHODS
from softdebias.metrics import residual
from softdebias.words.vocabulary import Vocabulary
from synthetic import BUILT_IN, planted_embedding

pytestmark = pytest.mark.usefixtures("no_views")

PLAIN = planted_embedding()


def keyed(vectors=PLAIN.vectors, words=PLAIN.vocabulary.words):
    return keyed_vectors(Embedding(Vocabulary(words), np.asarray(vectors, np.float32)))


def scores(vectors, **options):
    return softdebias.evaluate(vectors, **options)["vectors"]["scores"]


@cache
def plainly_debiased(method):
    return softdebias.debias(keyed(), method).vectors


@pytest.mark.parametrize("scale", [1e19, 1e-25])
def test_the_scale_changes_no_score_and_no_method(scale):
    scaled = keyed(PLAIN.vectors * scale)
    assert scores(scaled)["direct_bias"] == pytest.approx(scores(keyed())["direct_bias"])
    for method in METHODS:
        expected = plainly_debiased(method)
        assert softdebias.debias(scaled, method).vectors / scale == pytest.approx(
            expected, abs=2e-3
        )


def test_equal_vectors_get_no_score():
    with pytest.raises(softdebias.InputError, match="every word has the same vector"):
        softdebias.evaluate(keyed(np.ones_like(PLAIN.vectors)))
    merged = PLAIN.vectors.copy()
    merged[1:30:2] = merged[0:30:2]
    assert "no direction" in scores(keyed(merged))["direct_bias"]["note"]
    with pytest.raises(softdebias.InputError, match="no direction"):
        softdebias.debias(keyed(merged), "hard")


def test_a_few_words_of_a_long_list_are_not_scored():
    words = [f"x{w}" if w in BUILT_IN.neutral[13:] else w for w in PLAIN.vocabulary.words]
    assert "only 13 of 326" in scores(keyed(words=words))["direct_bias"]["note"]


def test_keys_that_match_nothing_are_shown():
    with pytest.raises(softdebias.InputError, match="such as 'he_NOUN'"):
        softdebias.evaluate(keyed(words=[f"{word}_NOUN" for word in PLAIN.vocabulary.words]))


def test_alphabetical_order_is_not_taken_for_frequency(monkeypatch):
    monkeypatch.setattr(residual, "POOL_WORDS", 700)
    rows = np.argsort(PLAIN.vocabulary.words)
    alphabetical = keyed_vectors(PLAIN.select(rows))
    assert (
        "no order of frequency"
        in scores(alphabetical, baseline=alphabetical)["residual/clustering"]["note"]
    )
    by_baseline = scores(alphabetical, baseline=keyed())["residual/neighbour_correlation"]
    in_order = scores(keyed(), baseline=keyed())["residual/neighbour_correlation"]
    assert by_baseline == pytest.approx(in_order)


def test_hard_debiasing_equalizes_every_case():
    extra = np.random.default_rng(0).normal(size=(4, 20))
    cased = keyed([*PLAIN.vectors, *extra], [*PLAIN.vocabulary.words, "He", "She", "HE", "SHE"])
    hard = softdebias.debias(cased, "hard")
    for he, she in (("he", "she"), ("He", "She"), ("HE", "SHE")):
        assert hard.similarity(he, "w1") == pytest.approx(hard.similarity(she, "w1"), abs=1e-6)


@pytest.mark.parametrize("method", ["hard", "pca", "leace", "inlp", "double-hard"])
def test_an_edit_keeps_lengths_unless_told_not_to(method):
    kept = softdebias.debias(keyed(), method).vectors
    assert np.linalg.norm(kept, axis=1) == pytest.approx(
        np.linalg.norm(PLAIN.vectors, axis=1), 1e-5
    )
    dropped = softdebias.debias(keyed(), method, keep_lengths=False).vectors
    assert np.linalg.norm(dropped, axis=1).max() < 1.001


def test_the_command_keeps_lengths_and_says_to_fit_again(cli, vectors_file, tmp_path):
    told = cli("debias", vectors_file, "--method", "hard", "--out", tmp_path / "o.bin").err
    assert "Fit again" in told
    written = KeyedVectors.load_word2vec_format(tmp_path / "o.bin", binary=True).vectors
    assert np.linalg.norm(written, axis=1) == pytest.approx(
        np.linalg.norm(PLAIN.vectors, axis=1), 1e-5
    )


def test_a_negative_k_is_refused():
    with pytest.raises(softdebias.InputError, match="1 or more"):
        softdebias.debias(keyed(), "inlp", k=-1)


def test_widen_suggests_no_word_that_a_weat_scores(cli, vectors_file, tmp_path):
    pairs = [[f"w{n}", f"w{n + 1}"] for n in range(0, 600, 2)]
    test = {
        "name": "t",
        "x": ["nurse"],
        "y": ["pilot"],
        "a": [f"w{n}" for n in range(600, 750)],
        "b": [f"w{n}" for n in range(750, 900)],
    }
    (tmp_path / "w.json").write_text(json.dumps({"definitional": pairs, "weat": [test]}))
    cli("widen", vectors_file, "--words", tmp_path / "w.json", "--out", tmp_path / "wide.toml")
    exempt = load_wordset(tmp_path / "wide.toml").exempt
    assert exempt
    assert not {*exempt} & {*test["a"], *test["b"]}


def test_a_file_that_appears_while_debias_works_is_kept(cli, vectors_file, tmp_path, monkeypatch):
    fit = debiasing.fit_method
    monkeypatch.setattr(
        debiasing, "fit_method", lambda *a: (tmp_path / "o.bin").write_text("mine") and fit(*a)
    )
    error = cli("debias", vectors_file, "--method", "hard", "--out", tmp_path / "o.bin", code=2).err
    assert ("exists already" in error, (tmp_path / "o.bin").read_text()) == (True, "mine")


def test_rows_in_no_order_of_frequency_get_no_scores_by_rank():
    words = [*PLAIN.vocabulary.words, *(f"a_rare_word_{n}" for n in range(3000))]
    vectors = np.vstack([PLAIN.vectors, np.random.default_rng(0).normal(size=(3000, 20))])
    order = np.random.default_rng(0).permutation(len(words))
    ranked = keyed(vectors, words)
    shuffled = keyed(vectors[order], [words[row] for row in order])
    key = "direct_bias_by_rank/1-1000"
    assert "no order of frequency" in scores(shuffled)[key]["note"]
    assert scores(shuffled, baseline=ranked)[key] == scores(ranked)[key]


def test_words_that_share_a_vector_keep_their_neighbours(caplog):
    rows = PLAIN.vocabulary.rows
    vectors = PLAIN.vectors.copy()
    for number, job in enumerate(BUILT_IN.neutral[:60]):
        vectors[[rows[f"w{15 * number + n}"] for n in range(15)]] = vectors[rows[job]]
    vectors[rows["daughter"]] = vectors[rows["son"]]
    jittered = vectors * (1 + 1e-7 * np.random.default_rng(0).normal(size=vectors.shape))
    found = scores(keyed(jittered), baseline=keyed(vectors))
    assert found["neighbour_stability"]["value"] == 1
    assert "son/daughter have the same vector" in caplog.text
    assert scores(keyed(), baseline=keyed(vectors))["neighbour_stability"]["value"] < 0.2


def test_rounding_hides_no_edit():
    def rounded(method):
        return scores(keyed(softdebias.debias(keyed(), method).vectors.round(2)))

    assert rounded("hard")["direction_firmness"]["value"] is None
    assert rounded("pca")["direct_bias"]["value"] is None
