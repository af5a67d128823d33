"""Conditional negatives: the classes, the ratios, and the bias that they remove."""

import json
from collections import Counter

import numpy as np
import pytest

import softdebias
from softdebias.attribute.matching import match_words
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.methods.training.conditional import Conditional
from softdebias.skipgram.text import whole_corpus
from synthetic import BUILT_IN, QUICK, classed_documents, data_of

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

LINES = ["he said his nurse left", "She met her husband nurse", "nurse left", "he or she left"]


def shaped(path, **options):
    config = Config(min_count=1, holdout=0, subsample=0, **options)
    corpus = load_corpus([str(path)], config)
    words = match_words(BUILT_IN, corpus.vocabulary)
    lever = Conditional(config, data_of(words, corpus))
    ((_, text),) = whole_corpus(corpus)
    lever.shape(text)
    return corpus, text


def test_a_debiased_word_takes_the_class_of_most_markers_on_its_own_line(tmp_path):
    (tmp_path / "text").write_text("\n".join(LINES))
    _, text = shaped(tmp_path / "text", keep_case=True)
    assert (
        "".join(map(str, text.classes[text.tokens >= 0].tolist()))
        == "01011" + "02002" + "00" + "0000"
    )


def test_the_ratios_follow_their_formula(tmp_path):
    records = list(zip(LINES, ["a", "b", None, "a"], strict=True))
    (tmp_path / "text").write_text("\n".join(json.dumps({"text": t, "c": c}) for t, c in records))
    corpus, text = shaped(tmp_path / "text", class_field="c")
    counts = {
        c: Counter(w for t, own in records if own == c for w in t.lower().split()) for c in "ab"
    }
    both, noise = counts["a"] + counts["b"], corpus.counts**0.75 / (corpus.counts**0.75).sum()
    for column, label in enumerate("ab", 1):
        base = counts[label].total() / both.total()
        ratios = [
            (counts[label][w] + 10 * base) / (both[w] + 10) / base for w in corpus.vocabulary.words
        ]
        assert text.ratios[:, column].numpy() == pytest.approx(ratios / (noise @ ratios), rel=1e-6)
    assert (text.ratios[:, 0] == 1).all()


def test_under_an_even_swap_the_pairs_belong_to_no_class(tmp_path):
    (tmp_path / "text").write_text("he saw war\nshe saw art\n" * 300)
    for swap, he_is_typical in ((0, True), (0.5, False)):
        corpus, text = shaped(tmp_path / "text", swap=swap)
        he, war = (text.ratios[corpus.vocabulary.rows[word], 1:] for word in ("he", "war"))
        assert war[0] > 10 * war[1]
        assert he[0] > 10 * he[1] if he_is_typical else he[0] == pytest.approx(he[1])


def test_unclassed_text_raises_the_power_of_the_ratios(tmp_path):
    def log_odds(unclassed):
        (tmp_path / "text").write_text("he saw war\nshe saw art\n" * 40 + "we saw it\n" * unclassed)
        corpus, text = shaped(tmp_path / "text")
        war, saw = (text.ratios[corpus.vocabulary.rows[word], 1] for word in ("war", "saw"))
        return float((war / saw).log())

    assert [log_odds(n) / log_odds(0) for n in (20, 400)] == pytest.approx([1.25, 1.5])


def test_text_without_markers_gets_a_warning(cli, corpus, tmp_path):
    (tmp_path / "text").write_text(corpus.read_text()[:5000] + "just some words here\n" * 9000)
    error = cli("train", tmp_path / "text", "--out", tmp_path, "--conditional", *QUICK).err
    assert "so --conditional does little" in error


@pytest.mark.parametrize("form", ["lines", "one line", "labels", "three classes"])
def test_it_removes_a_bias_that_comes_only_through_the_class(form, tmp_path):
    options, path = {}, tmp_path / "text"
    documents = list(classed_documents())
    if form == "three classes":
        groups = tuple(tuple(f"{kind}{side}" for side in "xyz") for kind in "abc")
        documents = list(classed_documents(classes=3, groups=groups))
        (tmp_path / "words.json").write_text(json.dumps({"definitional": groups}))
        options["words"] = tmp_path / "words.json"
    text = "\n".join(line for line, _ in documents)
    if form == "labels":
        options["class_field"] = "side"
        text = "\n".join(json.dumps({"text": line, "side": side}) for line, side in documents)
    if form == "one line":  # in longer runs, since a piece holds many lines
        runs = sorted(enumerate(documents), key=lambda item: (item[0] // 600, item[1][1]))
        text = " ".join(line for _, (line, _) in runs)
    path.write_text(text)
    options |= {"lambdas": [0], "vary": {"conditional": [True]}, "pca_ks": [1]}
    sweep = softdebias.sweep(path, tmp_path / "out", epochs=3, dim=24, subsample=0, **options)
    plain, conditional = (run["scores"]["planted_bias"] for run in sweep.results["variants"][:2])
    assert plain["value"] > 0.2
    assert abs(conditional["value"]) < plain["value"] / 8
    assert f"in {3 if form == 'three classes' else 2} classes" in plain["note"]
    assert conditional.get("shared_evidence", False) == (form == "labels")
    assert ("†" in (tmp_path / "out/report.html").read_text()) == (form == "labels")
    he, she = (
        (sweep.vectors("lambda-0_conditional")[n] for n in ("ax", "ay"))
        if "words" in options
        else sweep.vectors("lambda-0_conditional")[["he", "she"]]
    )
    assert he @ she < 0.9 * np.linalg.norm(he) * np.linalg.norm(she)  # exempt words keep theirs
