"""`inspect`, `evaluate --require` and the built-in word sets."""

import json

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.config import WORD_SETS
from softdebias.config.loading import load_config
from softdebias.experiment.chosen import chosen_wordset
from synthetic import planted_embedding, words_of

EMBEDDING = planted_embedding()
KEYED = keyed_vectors(EMBEDDING)


def test_a_word_before_and_after(cli, vectors_file, tmp_path):
    softdebias.debias(KEYED, "hard", out=(hard := tmp_path / "hard.bin"))
    output = cli("inspect", hard, "--baseline", vectors_file, "--json", "W5", "she", "acountant")
    found = json.loads(output.raw)
    word, she = found["words"]
    assert word["baseline"]["neighbours"] == [name for name, _ in KEYED.most_similar("w5", topn=5)]
    along = KEYED.get_normed_vectors()[KEYED.key_to_index["w5"], 0]  # gender is axis 0
    assert word["baseline"]["bias"] == pytest.approx(along, abs=0.08)
    assert (word["vectors"]["leans"], she["vectors"]["leans"], she["exempt"]) == (
        None,
        "female",
        True,
    )
    assert found["missing"]["acountant"][0] == "accountant"
    assert "Did you mean: accountant" in cli("inspect", hard, "acountant", code=2).out
    assert "after: no leaning" in cli("inspect", hard, "--baseline", vectors_file).out


def test_without_words_the_most_leaning_are_listed():
    everyone = softdebias.inspect(KEYED, KEYED.index_to_key)["words"]
    biases = np.array([word["vectors"]["bias"] for word in everyone])
    assert [everyone[row]["vectors"]["rank"] for row in np.argsort(biases)[:3]] == [1, 2, 3]
    debiased = words_of(EMBEDDING).debiased
    order = [row for row in np.argsort(-biases) if debiased[row]]
    expected = [KEYED.index_to_key[row] for row in order[:2] + order[:-3:-1]]
    assert [word["word"] for word in softdebias.inspect(KEYED, count=2)["words"]] == expected


@pytest.mark.parametrize(
    ("condition", "code", "text"),
    [
        ("direct_bias<0.9", 0, "Met: direct_bias<0.9"),
        (" direct_bias <= 1e-2", 3, "FAILED: direct_bias<=0.01"),
        ("displacement<9", 3, "undefined: it needs a baseline"),
        ("task/tpr_gap<9", 3, "no such score"),
        ("direct-bias<1", 2, "Did you mean `direct_bias`"),
        ("direct_bias", 2, "in quotes"),
    ],
)
def test_requirements(cli, vectors_file, condition, code, text):
    output = cli(
        "evaluate",
        vectors_file,
        "--require",
        "control_pairs>0.5",
        "--require",
        condition,
        code=code,
    )
    assert text in output.out + output.err


@pytest.mark.parametrize("name", WORD_SETS)
def test_a_built_in_set_by_name_unless_a_file_has_that_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert chosen_wordset(load_config(flags={"words": name})).name == name
    (tmp_path / name).write_text('definitional = [["a", "b"]]')
    assert chosen_wordset(load_config(flags={"words": name})).definitional == (("a", "b"),)
