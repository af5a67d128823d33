"""The scores that show whether paired and exempt words kept their meaning."""

import json

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from synthetic import BUILT_IN, QUICK, planted_embedding

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

EMBEDDING = planted_embedding()
BEFORE = keyed_vectors(EMBEDDING)
PAIRED = [word for pair in BUILT_IN.definitional + BUILT_IN.equalize[:8] for word in pair]


def with_opposite_meanings(*words):
    vectors = EMBEDDING.vectors.copy()
    vectors[[BEFORE.key_to_index[word] for word in words], 1:] *= -1
    return Embedding(EMBEDDING.vocabulary, vectors)


def kept_by_gensim(before, after, words):
    def near(keyed, word):
        return {other for other, _ in keyed.most_similar(word, topn=10)}

    return np.mean([len(near(before, word) & near(after, word)) / 10 for word in words])


@pytest.mark.parametrize(
    ("word", "hit", "spared"),
    [("queens", "paired", "exempt"), ("duke", "exempt", "paired")],
)
def test_a_damaged_word_lowers_the_score_of_its_kind_and_is_named(word, hit, spared):
    after = keyed_vectors(with_opposite_meanings(word))
    evaluation = softdebias.evaluate(after, baseline=BEFORE)["vectors"]
    scores = evaluation["scores"]
    expected = kept_by_gensim(BEFORE, after, PAIRED)
    assert scores["paired_stability"]["value"] == pytest.approx(expected)
    assert scores[f"{hit}_stability"]["value"] < scores[f"{spared}_stability"]["value"]
    assert scores[f"{hit}_stability"]["note"].startswith("1 of ")
    assert scores[f"{hit}_stability"]["note"].endswith(f"worst of all {word}")
    assert "note" not in scores[f"{spared}_stability"]
    assert [one["word"] for one in evaluation["most_damaged"]] == [word]


def test_a_comparison_names_the_worst_words(cli, vectors_file, tmp_path):
    write_vectors(tmp_path / "bad.bin", with_opposite_meanings("queens"))
    named = f"fine={vectors_file}", f"bad={tmp_path / 'bad.bin'}"
    output = cli("compare", vectors_file, *named, "--out", tmp_path / "run")
    assert "bad: Of the paired words, 1 of 46 kept 3 or fewer" in output.out
    assert "fine: Of" not in output.out
    page = (tmp_path / "run/report.html").read_text()
    assert "queens" in page.partition("lost most neighbours: bad")[2].partition("</table>")[0]


def test_a_training_scores_its_last_step_and_its_card_shows_that(cli, corpus, tmp_path):
    cli("train", corpus, "--out", tmp_path / "edited", *QUICK)
    cli("train", corpus, "--out", tmp_path / "unedited", "--conditional", *QUICK)
    scores, unedited = (
        json.loads((tmp_path / name / "results.json").read_text())["variants"][0]["scores"]
        for name in ("edited", "unedited")
    )
    across = softdebias.evaluate(
        tmp_path / "edited/vectors.bin", baseline=tmp_path / "unedited/vectors.bin"
    )["vectors"]["scores"]["paired_stability"]
    assert scores["last_step/paired_stability"] == across
    assert across["value"] < 1
    assert "last_step/paired_stability" not in unedited
    assert "paired words in the last step" in (tmp_path / "edited/vectors.bin.card.md").read_text()
