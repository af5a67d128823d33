"""`compare`, on a sweep's own vectors and on others."""

import json

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.attribute.loading import load_wordset
from softdebias.embedding.embedding import Embedding
from softdebias.store.folder import RunFolder
from softdebias.words.vocabulary import Vocabulary
from synthetic import planted_embedding


def test_a_sweeps_own_vectors_get_that_sweeps_scores(cli, sweep, tmp_path):
    def files(name):
        return [str(sweep.out / name / f"seed-{seed}/vectors.bin") for seed in (0, 1)]

    named = (f"lambda-10={path}" for path in files("lambda-10"))
    output = cli(
        "compare", ",".join(files("lambda-0")), *named, "--posthoc", "hard", "--out", tmp_path
    )
    results = json.loads((tmp_path / "results.json").read_text())
    assert len(results["variants"]) == 6
    for run in results["variants"]:
        theirs = sweep.variants[run["name"].replace("baseline", "lambda-0"), run["seed"]]
        assert len(run["scores"]) > 50
        # Only the sweep knows that its penalty forced this score.
        assert run["scores"].pop("reversed_pairs")["value"] == 0
        assert run["scores"] == {key: theirs["scores"][key] for key in run["scores"]}
    assert results["noise_floor"][0]["scores"] == sweep.results["noise_floor"][0]["scores"]
    assert " ".join(results["verdict"]["sentences"]) in output.out
    assert "softdebias compare" in (tmp_path / "report.html").read_text()
    assert (
        "bias/direct" in EventAccumulator(str(tmp_path / "hard/seed-1")).Reload().Tags()["scalars"]
    )


def test_files_are_scored_on_the_words_that_they_share(tmp_path):
    whole = planted_embedding()
    fewer = whole.select(np.arange(len(whole.vectors) - 100)[::-1])
    other = keyed_vectors(Embedding(whole.vocabulary, np.roll(whole.vectors, 1, axis=1)))
    variants = {"same": keyed_vectors(fewer), "two": [other, other]}
    results = softdebias.compare(keyed_vectors(whole), variants, tmp_path)
    baseline, same, *two = results["variants"]
    assert same["scores"]["displacement"]["value"] == 0
    assert same["scores"]["direct_bias"] == baseline["scores"]["direct_bias"]
    assert [run["scores"]["displacement"]["note"] for run in two] == ["after alignment"] * 2
    assert "words that they share" in results["warnings"][0]
    assert results["verdict"]["winner"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to compare"),
        (["{}"], "needs a name"),
        (["../up={}"], "becomes a folder"),
        (["Tables={}"], "is taken"),
        (["hard={}", "--posthoc", "hard"], "is taken"),
        (["--posthoc", "leace-names"], "is no method"),
        (["a=missing.bin"], "no such file"),
    ],
)
def test_refusals_leave_nothing(cli, vectors_file, tmp_path, arguments, message):
    given = (text.format(vectors_file) for text in arguments)
    assert message in cli("compare", vectors_file, *given, "--out", tmp_path / "out", code=2).err
    assert not (tmp_path / "out").exists()


def test_with_three_classes_a_word_gets_its_whole_bias_and_its_class(tmp_path):
    wordset, random = load_wordset("religion"), np.random.default_rng(0)
    corners = np.pad([[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]], ((0, 0), (0, 4)))
    meanings = random.normal(size=(len(wordset.definitional), 6)) * [0, 0, 1, 1, 1, 1]
    vectors = {
        word: meaning + corner
        for group, meaning in zip(wordset.definitional, meanings, strict=True)
        for word, corner in zip(group, corners, strict=True)
    }
    for word, corner in zip(("banker", "lawyer", "poor"), corners, strict=True):
        vectors[word] = 0.6 * corner + [0, 0, 0.8, 0, 0, 0]
    keyed = keyed_vectors(Embedding(Vocabulary([*vectors]), np.float32([*vectors.values()])))
    results = softdebias.compare(keyed, {}, tmp_path, posthoc="hard", words="religion")
    words = results["variants"][0]["words"]
    assert [score["leans"] for score in words.values()] == ["Jewish", "Christian", "Muslim"]
    assert [score["bias"] for score in words.values()] == pytest.approx([0.6] * 3, abs=1e-4)
    assert "between Jewish, Christian and Muslim" in (tmp_path / "report.html").read_text()


def test_a_second_compare_into_a_folder_is_refused_before_it_reads(cli, vectors_file, tmp_path):
    with RunFolder(tmp_path).locked():
        error = cli("compare", vectors_file, "--posthoc", "hard", "--out", tmp_path, code=2).err
    assert "another softdebias process" in error
    assert "Read" not in error


def test_none_is_no_requirement(vectors_file):
    assert softdebias.evaluate(vectors_file, require=None)["requirements"] == []


def test_a_test_that_was_asked_for_is_shown_with_its_coverage(cli, sweep, tmp_path):
    vectors = sweep.out / "lambda-0/seed-0/vectors.bin"
    known = "king:queen man:woman he:she boy:girl"
    (questions := tmp_path / "sembias.tsv").write_text(f"{known}\n" + "a:b c:d e:f g:zzz\n" * 3)
    asked = "--sembias", questions
    output = cli("compare", vectors, "--posthoc", "hard", *asked, "--out", tmp_path / "run")
    assert "sembias 1/4" in output.err
    latex = (tmp_path / "run/tables/your-tests.tex").read_text()
    for text in (output.out, latex, cli("evaluate", vectors, *asked).out):
        assert "SemBias is scored on 1 of its 4 items" in text
        assert "stereotype" in text
