"""A text whose pairs give no direction is refused, whatever its size, with a way forward."""

import random
import shlex
from pathlib import Path

import numpy as np
import pytest

import softdebias
from softdebias.embedding.writing import write_vectors
from softdebias.methods.training.agreement import CLEAR, agreement
from synthetic import PAIRS, planted_corpus, planted_embedding

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

OPTIONS = {"epochs": 1, "dim": 16, "device": "cpu"}


def by_a_coin(lines):
    """The planted corpus, with a coin choosing the member of each pair."""
    coin = random.Random(0)
    pairs = {word: pair for pair in (*PAIRS, ("his", "her")) for word in pair}
    return [
        " ".join(coin.choice(pairs.get(word, [word])) for word in line.split())
        for line in planted_corpus(lines).splitlines()
    ]


def test_pairs_that_are_used_alike_are_refused_unless_no_direction_is_needed(tmp_path):
    text = by_a_coin(5000)
    for options in ({}, {"lambda_": 1}, {"out": tmp_path / "run"}):
        with pytest.raises(softdebias.InputError, match="give no direction"):
            softdebias.train(text, **OPTIONS, **options)
    assert not (tmp_path / "run").exists()
    assert "he" in softdebias.train(text, lambda_=0, **OPTIONS)


def test_less_of_such_a_text_is_refused_too_but_a_small_one_with_evidence_is_not():
    for lines in (1000, 300, 100):
        with pytest.raises(softdebias.InputError, match="give no direction"):
            softdebias.train(by_a_coin(lines), **OPTIONS)
    assert "he" in softdebias.train(planted_corpus(300).splitlines(), **OPTIONS)


def test_a_single_pair_needs_evidence_too(tmp_path):
    (tmp_path / "pair.txt").write_text("he/she")
    options = OPTIONS | {"pairs": tmp_path / "pair.txt"}
    assert "he" in softdebias.train(planted_corpus().splitlines(), **options)
    with pytest.raises(softdebias.InputError, match=r"give no direction.*he/she"):
        softdebias.train(by_a_coin(5000), **options)


WITHOUT_PAIRS = [" ".join(f"w{n * step % 200}" for n in range(12)) for step in range(500)]


@pytest.mark.parametrize("lines", [by_a_coin(300), WITHOUT_PAIRS], ids=["alike", "absent"])
def test_the_command_in_a_refusal_works(lines, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job ads.txt").write_text("\n".join(lines))
    write_vectors(Path("pretrained.txt"), planted_embedding())
    refusal = cli("train", "job ads.txt", "--min-count", 2, code=2).err
    command = shlex.split(refusal.split("`")[1])
    assert command[2:] == ["job ads.txt", "--min-count", "2", "--init", "pretrained.txt"]
    cli(*command[1:], "--epochs", 1, "--device", "cpu")


@pytest.mark.parametrize("lines", [by_a_coin(300), WITHOUT_PAIRS], ids=["alike", "absent"])
@pytest.mark.parametrize("train", [softdebias.train, softdebias.Word2Vec])
def test_a_program_is_told_the_call_that_starts_from_pretrained_vectors(train, lines):
    with pytest.raises(softdebias.InputError, match=r"softdebias.train\(sentences, .*init="):
        train([line.split() for line in lines])


@pytest.mark.parametrize("classes", [2, 3])
def test_agreement_is_clear_only_where_groups_share_their_contexts(classes):
    draws = np.random.default_rng(0)
    usual = 300 / np.arange(1, 501)
    by_chance = [agreement(draws.poisson(usual, (15, classes, 500)) * 1.0) for _ in range(50)]
    assert max(by_chance) < CLEAR
    favoured = np.exp(0.5 * draws.normal(size=(classes, 500)))
    counts = draws.poisson(usual * favoured, (2, classes, 500)) * 1.0
    assert agreement(counts) > CLEAR


def test_a_class_that_is_hardly_mentioned_does_not_look_like_agreement():
    draws = np.random.default_rng(0)
    usual = np.outer([1, 0.005], 3000 / np.arange(1, 5001))
    assert max(agreement(draws.poisson(usual, (15, 2, 5000)) * 1.0) for _ in range(5)) < CLEAR
