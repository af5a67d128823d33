"""Training on from pretrained vectors."""

import json

import numpy as np
import pytest

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import read_vectors
from softdebias.embedding.writing import write_vectors
from softdebias.skipgram import loop
from softdebias.words.vocabulary import Vocabulary
from synthetic import QUICK, planted_embedding, words_of

pytestmark = pytest.mark.usefixtures("no_views", "no_probes", "few_strides")

START = planted_embedding()
OPTIONS = {"epochs": 2, "subsample": 0, "device": "cpu"}
FLAGS = [*QUICK[:2], *QUICK[4:]]
LACKING = [f"w{n}" for n in range(900)]


def test_a_sweep_debiases_words_that_the_corpus_lacks(cli, corpus, vectors_file, tmp_path):
    cli(
        "sweep",
        corpus,
        "--init",
        vectors_file,
        "--out",
        tmp_path,
        *FLAGS,
        "--lambdas",
        10,
        "--pca-ks",
        1,
    )
    plain, soft = (
        keyed_vectors(read_vectors(tmp_path / f"lambda-{n}/seed-0/vectors.bin")) for n in (0, 10)
    )
    assert set(soft.index_to_key) == {*START.vocabulary.words, *corpus.read_text().lower().split()}
    assert (plain[LACKING] == keyed_vectors(START)[LACKING]).all()

    def leaning(keyed):
        words = softdebias.inspect(keyed, LACKING[:50])["words"]
        return np.mean([abs(word["vectors"]["bias"]) for word in words])

    assert leaning(soft) < 0.02 < 0.1 < leaning(plain)
    variants = {
        run["name"]: run for run in json.loads((tmp_path / "results.json").read_text())["variants"]
    }
    as_given = softdebias.evaluate(vectors_file)["vectors"]["scores"]["direct_bias"]["value"]
    assert variants["untouched"]["scores"]["direct_bias"]["value"] == pytest.approx(as_given)
    write_vectors(other := tmp_path / "other.bin", planted_embedding(seed=1))
    assert (
        "--init has other content"
        in cli("sweep", corpus, "--init", other, "--out", tmp_path, "--resume", code=2).err
    )


def test_known_words_wait_for_the_contexts_and_scale_does_not_matter(
    corpus, vectors_file, tmp_path, monkeypatch
):
    usual = softdebias.train(corpus, init=vectors_file, **OPTIONS)
    write_vectors(tmp_path / "large.bin", Embedding(START.vocabulary, START.vectors * 1024))
    assert (
        softdebias.train(corpus, init=tmp_path / "large.bin", **OPTIONS).vectors
        == usual.vectors * 1024
    ).all()
    assert (usual["he"] != keyed_vectors(START)["he"]).all()
    monkeypatch.setattr(loop, "FROZEN_SHARE", 1.0)
    frozen = softdebias.train(corpus, lambda_=0, init=vectors_file, **OPTIONS)
    assert (frozen["he"] == keyed_vectors(START)["he"]).all()
    assert frozen.similarity("t1w1", "t1w2") > frozen.similarity("t1w1", "t2w1")


def test_the_dimension_is_the_files(cli, corpus, vectors_file, tmp_path):
    varied = ("--init", vectors_file, "--vary", "dim=100", "--out", tmp_path)
    assert "sets the dimension" in cli("sweep", corpus, *varied, code=2).err
    assert (
        "sets the dimension, to 20"
        in cli("train", corpus, "--init", vectors_file, "--dim", 7, "--out", tmp_path, code=2).err
    )


def test_blinding_ends_a_training(cli, corpus, tmp_path):
    cli("train", corpus, "--blind", "--out", tmp_path, *QUICK)
    blind = keyed_vectors(read_vectors(tmp_path / "vectors.bin"))
    assert (blind[["he", "his"]] == blind[["she", "her"]]).all()
    assert (
        blind.vectors
        == softdebias.debias(
            softdebias.train(corpus, lambda_=10, dim=24, **OPTIONS), "blind"
        ).vectors
    ).all()


def test_blinding_ties_every_spelling_also_in_length():
    more = ["him", "his", "her", "hers", "He", "She", "he's", "she's"]
    rows = np.random.default_rng(0).normal(size=(len(more), 20)).astype(np.float32)
    known = [word for word in START.vocabulary.words if word not in more]
    keyed = keyed_vectors(
        Embedding(Vocabulary(known + more), np.concatenate([keyed_vectors(START)[known], rows]))
    )
    blind = softdebias.debias(keyed, "blind", keep_lengths=True)
    assert (
        blind[["him", "his", "hers", "He", "he's"]] == blind[["her", "her", "her", "She", "she's"]]
    ).all()
    assert np.linalg.norm(blind["w1"]) == pytest.approx(np.linalg.norm(keyed["w1"]))
    names = [[START.vocabulary.words[row] for row in column] for column in words_of(START).names.T]
    gaps = [np.subtract(*map(vectors.get_mean_vector, names)) for vectors in (keyed, blind)]
    assert np.linalg.norm(gaps[1]) < 0.2 * np.linalg.norm(gaps[0])


def test_long_and_nearly_parallel_vectors_of_frequent_words_train(corpus, tmp_path):
    """As gensim's CBOW gives them on little text."""
    start = softdebias.train(corpus, lambda_=0, dim=24, **OPTIONS)
    start.vectors *= 0.05
    start.vectors[:150, 0] += 5
    start.save_word2vec_format(tmp_path / "start.txt")
    trained = softdebias.train(corpus, init=tmp_path / "start.txt", lambda_=0, **OPTIONS)
    assert all(word.startswith("t3w") for word, _ in trained.most_similar("t3w0"))
