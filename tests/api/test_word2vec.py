"""The class that stands in for gensim's."""

import copy
import json
import pickle
import shutil
import tempfile
from pathlib import Path

import gensim
import numpy as np
import pytest
import torch
from gensim.models.callbacks import CallbackAny2Vec

import softdebias
from softdebias import InputError, Word2Vec
from softdebias.skipgram.batches import Stream
from softdebias.skipgram.sampling import random_stream
from synthetic import planted_corpus

pytestmark = [
    pytest.mark.usefixtures("few_strides"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

SENTENCES = [line.split() for line in planted_corpus().splitlines()]
SMALL = {"vector_size": 24, "epochs": 2, "sample": 0, "workers": 1}


def baskets(count=3000, first=0):
    """Of integers, from 10 groups of 20."""
    random = np.random.default_rng(first)
    return [(first + 20 * (n % 10) + random.integers(20, size=8)).tolist() for n in range(count)]


def share_in_own_group(wv, items):
    return np.mean([wv.most_similar([item], topn=1)[0][0] // 20 == item // 20 for item in items])


def direct_bias(wv):
    return softdebias.evaluate(wv)["vectors"]["scores"]["direct_bias"]["value"]


class Recorder(CallbackAny2Vec):
    def __init__(self):
        self.events, self.vectors, self.losses = [], [], []

    def on_train_begin(self, model):
        self.events.append("begin")

    def on_epoch_begin(self, model):
        self.events.append("epoch")

    def on_epoch_end(self, model):
        self.events.append("epoch ends")
        self.vectors.append(pickle.loads(pickle.dumps(model)).wv.vectors)
        self.losses.append(model.get_latest_training_loss())

    def on_train_end(self, model):
        self.events.append("end")


def service(kind, folder, **ours):
    """A program that trains, saves, and updates a month later."""
    seen = Recorder()
    options = SMALL | {"epochs": 4, "sg": 1, "max_final_vocab": 500, "batch_words": 500} | ours
    model = kind(baskets(), min_count=0, compute_loss=True, callbacks=[seen], **options)
    model.save(str(folder / "model"))
    model = kind.load(str(folder / "model"))
    keys = list(model.wv.index_to_key)
    model.build_vocab(more := baskets(first=1000), update=True)
    _, raw = model.train(more, total_examples=model.corpus_count, epochs=model.epochs)
    assert model.wv.index_to_key[: len(keys)] == keys
    assert len({one.tobytes() for one in seen.vectors}) == 4
    assert share_in_own_group(model.wv, [*range(200), *range(1000, 1200)]) > 0.95
    counts = [model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key]
    facts = model.wv.index_to_key, counts, model.syn1neg.shape, model.corpus_count, raw
    return (*facts, seen.events), seen.losses


def test_one_program_runs_on_both_classes(tmp_path):
    theirs, their_losses = service(gensim.models.Word2Vec, tmp_path)
    ours, losses = service(Word2Vec, tmp_path, lambda_=0)
    assert ours == theirs
    assert losses[-1] == pytest.approx(their_losses[-1], rel=0.3)


@pytest.mark.parametrize("callbacks", [(), [CallbackAny2Vec()]])
def test_from_the_same_start_it_gives_the_commands_vectors(callbacks):
    expected = softdebias.train(SENTENCES, dim=24, epochs=2, subsample=0, holdout=0, seed=1)
    model = Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    rows = [model.wv.key_to_index[word] for word in expected.index_to_key]
    random = random_stream(torch.device("cpu"), 1, Stream.WEIGHTS)
    model.wv.vectors[rows] = torch.empty(len(rows), 24).uniform_(-1, 1, generator=random) / 24
    model.train(SENTENCES, total_examples=1, epochs=2, callbacks=callbacks)
    assert np.array_equal(model.wv.vectors[rows], expected.vectors)
    assert model.wv.get_vecattr("she", "count") == expected.get_vecattr("she", "count") > 0


def test_an_update_starts_before_the_edit_and_debiases_new_words():
    model = Word2Vec(SENTENCES, **SMALL)
    before_the_edit = model.vectors_before_edit.copy()
    assert not np.allclose(before_the_edit, model.wv.vectors, atol=1e-3)
    more = [[*words[:3], "New York", *words[3:]] for words in SENTENCES if "she" in words]
    model.build_vocab(more, update=True)
    barely = pickle.loads(pickle.dumps(model))
    barely.train(more, total_examples=1, epochs=1, start_alpha=1e-9)
    row = model.wv.key_to_index["someone"]
    assert barely.vectors_before_edit[row] == pytest.approx(before_the_edit[row], abs=1e-4)
    model.train(more, total_examples=1, epochs=2)
    found = softdebias.inspect(model.wv, ["New York", "she"])["words"]
    assert [abs(word["vectors"]["bias"]) < 0.01 for word in found] == [True, False]


def test_it_takes_over_a_model_that_gensim_saved(tmp_path):
    gensim.models.Word2Vec(SENTENCES, sg=1, **SMALL).save(str(tmp_path / "model"))
    with pytest.warns(UserWarning, match="debiased once you train"):
        model = Word2Vec.load(tmp_path / "model", lambda_=100)
    before = direct_bias(model.wv)
    model.train(SENTENCES, total_examples=1, epochs=1)
    assert direct_bias(model.wv) < before / 5


def test_a_new_integer_below_the_number_of_rows_is_added():
    model = Word2Vec(baskets(500, first=1000), lambda_=0, seed=None, **SMALL)
    model.build_vocab(baskets(500), update=True)
    assert len(model.wv) == 400


def test_classes_need_no_pairs_and_take_out_what_they_explain():
    random = np.random.default_rng(0)
    labels = [n // 10 % 2 for n in range(3000)]
    sentences = [
        [
            *(f"{item}-{label}" if item % 20 == 0 else item for item in basket),
            *[f"mark {label}"] * 3,
        ]
        for basket, label in zip(baskets(), labels, strict=True)
    ]
    sentences = [[one[n] for n in random.permutation(len(one))] for one in sentences]

    def likeness(**options):
        wv = Word2Vec(sentences, **SMALL | {"epochs": 5}, **options).wv
        return np.mean([wv.similarity(f"{n}-0", f"{n}-1") for n in range(0, 200, 20)])

    assert 1 - likeness(classes=labels) < 0.7 * (1 - likeness(lambda_=0))
    with pytest.raises(InputError, match="more sentences than labels"):
        likeness(classes=labels[1:])


@pytest.mark.parametrize(
    "option",
    [{"ns_exponent": -0.5}, {"shrink_windows": False}, {"min_alpha": 0.02}, {"window": 300}],
)
def test_gensims_tuning_takes_effect(option):
    usual, tuned = (Word2Vec(baskets(), lambda_=0, **SMALL, **one).wv for one in ({}, option))
    assert not np.allclose(usual.vectors, tuned.vectors, atol=1e-3)
    assert share_in_own_group(tuned, range(200)) > 0.9


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        (None, {"sg": 0}, "sg=0"),
        (SENTENCES, {"hs": 1}, "hs=1"),
        (SENTENCES, {"negative": 0}, "negative=0"),
        (["a string"] * 9, {}, "not a string"),
        (baskets(300), {}, "lambda_=0"),
    ],
)
def test_what_it_cannot_do_is_refused_by_name(sentences, options, message):
    with pytest.raises(InputError, match=message):
        Word2Vec(sentences, **options)


def test_a_corpus_file_gives_the_same_and_nothing_is_left(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOFTDEBIAS_CACHE", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    from_file = Word2Vec(corpus_file=str(corpus), **SMALL)
    assert np.array_equal(from_file.wv.vectors, Word2Vec(SENTENCES, **SMALL).wv.vectors)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("sentences", [SENTENCES, SENTENCES[:5]], ids=["whole", "update"])
@pytest.mark.parametrize("folder", ["version-3", "version-4"])
def test_a_stored_model_trains_on(tmp_path, folder, sentences):
    stored = Path(__file__).parents[1] / f"stored/{folder}/word2vec.model.gz"
    model = Word2Vec.load(shutil.copy(stored, tmp_path))
    before = model.wv.vectors.copy()
    unedited = model.vectors_before_edit.copy()
    barely = copy.deepcopy(model)
    barely.train(SENTENCES[:5], total_examples=1, epochs=1, start_alpha=1e-9)
    assert barely.vectors_before_edit == pytest.approx(unedited, abs=2e-3)
    model.train(sentences, total_examples=1, epochs=1)
    assert not np.array_equal(model.wv.vectors, before)
    assert abs(softdebias.inspect(model.wv, "someone")["words"][0]["vectors"]["bias"]) < 0.01


def test_the_functions_keep_keys_and_counts_and_know_gensims_names():
    keyed = Word2Vec([[*words, 7] for words in SENTENCES], lambda_=0, **SMALL).wv
    debiased = softdebias.debias(keyed, "hard")
    assert debiased.index_to_key == keyed.index_to_key
    assert debiased.get_vecattr(7, "count") == len(SENTENCES)
    tuned = softdebias.train(SENTENCES, init=keyed, epochs=1, learning_rate=1e-6, lambda_=0)
    assert tuned["someone"] == pytest.approx(keyed["someone"], abs=1e-3)
    with pytest.raises(InputError, match="Here it is `threads`"):
        softdebias.train(SENTENCES, workers=2)


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_conditioning_on_a_field_needs_no_pairs(cli, tmp_path, command):
    rows = (
        f"{' '.join(f'i{item}' for item in one)},{'ab'[n % 2]}\n" for n, one in enumerate(baskets())
    )
    (tmp_path / "c.csv").write_text("text,shop\n" + "".join(rows))
    flags = "--class-field", "shop", "--dim", 16, "--epochs", 1, "--out", tmp_path / "run"
    output = cli(command, tmp_path / "c.csv", *flags)
    assert "report failed" not in output.err
    results = json.loads((tmp_path / "run/results.json").read_text())
    score = results["variants"][-1]["scores"]["direct_bias"]
    assert score == {"value": None, "note": "the vocabulary lacks the word set's pairs"}


def test_small_batches_train_as_many_tokens_as_in_gensim():
    def trained(kind, **ours):
        model = kind(SENTENCES, vector_size=16, epochs=1, sg=1, **ours)
        model.wv["<pad>"] = np.ones(16, np.float32)
        batches = [["unknown"], *SENTENCES[:30]]
        return sum(model.train([one], total_examples=1, epochs=1)[0] for one in batches)

    assert trained(Word2Vec, lambda_=0) == pytest.approx(trained(gensim.models.Word2Vec), rel=0.15)


def test_nothing_leaves_the_vectors_biased_in_silence(tmp_path):
    model = Word2Vec(SENTENCES, **SMALL)
    with pytest.raises(InputError, match="would replace this model's method"):
        model.train(SENTENCES[:2], total_examples=2, epochs=1, classes="ab")
    gensim.models.Word2Vec(SENTENCES, sg=1, **SMALL).save(str(tmp_path / "model"))
    model = Word2Vec.load(tmp_path / "model", lambda_=10)
    with pytest.warns(UserWarning, match="is still there"):
        model.train(SENTENCES[:10], total_examples=10, epochs=1)


def test_a_first_training_on_no_known_word_is_refused():
    model = Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    with pytest.raises(InputError, match="no word of the vocabulary"):
        model.train([["unknown"]], total_examples=1, epochs=1)
