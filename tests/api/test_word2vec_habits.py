"""What gensim's users do with a model: save, copy, watch, and start from published vectors."""

import copy
import errno
import pickle
from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.models import KeyedVectors, Phrases
from gensim.models.callbacks import CallbackAny2Vec

from softdebias import InputError, Word2Vec
from softdebias.api.conversions import keyed_vectors
from softdebias.threads import thread_count
from synthetic import planted_corpus, planted_embedding

pytestmark = [
    pytest.mark.usefixtures("few_strides"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

WALKS = (np.random.default_rng(0).zipf(1.3, size=(200, 30)) % 300).astype(str).tolist()
SMALL = {"vector_size": 16, "epochs": 1, "workers": 1, "min_count": 1}
PLAIN = SMALL | {"lambda_": 0}


def train(model, sentences=WALKS, **options):
    model.train(sentences, total_examples=len(sentences), **{"epochs": 1} | options)
    return model


@pytest.mark.parametrize(("workers", "expected"), [(64, 2), (1, 1), (-1, 1)])
def test_workers_stay_within_the_cores_of_the_container(two_cores, workers, expected):
    seen = []

    class Counting(CallbackAny2Vec):
        def on_train_begin(self, model):
            seen.append(thread_count())

    model = Word2Vec(WALKS, callbacks=[Counting()], **PLAIN | {"workers": workers})
    assert (seen, model.workers) == ([expected], workers)


def saved_twice(path, second_save):
    """Return the vectors of two models. The first is at `path`, with its arrays in files."""
    first, second = (Word2Vec(WALKS, seed=seed, **PLAIN) for seed in (1, 2))
    first.save(path, sep_limit=0)
    with pytest.raises((OSError, KeyboardInterrupt)):
        second_save(lambda: second.save(path, sep_limit=0))
    loaded = Word2Vec.load(path)
    assert not [file for file in path.parent.iterdir() if file.name.startswith(".")]
    return [
        np.array_equal(loaded.wv.vectors, one.wv.vectors)
        and np.array_equal(loaded.syn1neg, one.syn1neg)
        for one in (first, second)
    ]


def failing(monkeypatch, owner, name, error, after):
    def run(save):
        real = getattr(owner, name)
        calls = iter(range(after))

        def call(*arguments, **options):
            if next(calls, None) is None:
                raise error
            return real(*arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, call)
            save()

    return run


def test_a_save_on_a_full_disk_leaves_the_earlier_model(tmp_path, monkeypatch):
    full = failing(monkeypatch, np, "save", OSError(errno.ENOSPC, "full"), after=1)
    assert saved_twice(tmp_path / "model", full) == [True, False]


def test_a_save_that_stops_between_its_files_is_finished_by_the_next_load(tmp_path, monkeypatch):
    stop = failing(monkeypatch, Path, "replace", KeyboardInterrupt(), after=1)
    assert saved_twice(tmp_path / "model", stop) == [False, True]


def test_a_saved_model_can_be_mapped_trained_on_and_saved_over_itself(tmp_path):
    Word2Vec(WALKS, **PLAIN).save(path := tmp_path / "model", sep_limit=0)
    path.chmod(0o600)
    model = train(Word2Vec.load(path, mmap="r"))
    model.save(path, sep_limit=0)
    assert np.array_equal(Word2Vec.load(path).wv.vectors, model.wv.vectors)
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"softdebias" not in pickle.dumps(model.wv).replace(str(tmp_path).encode(), b"")
    assert type(pickle.loads(pickle.dumps(model.wv))) is KeyedVectors


def test_no_sentences_class_is_saved_or_loaded():
    labels = ["secret-a", "secret-b"] * 100
    model = Word2Vec(classes=iter(labels), **SMALL)
    model.build_vocab(WALKS)
    assert b"secret-" not in pickle.dumps(model)
    assert b"secret-" not in pickle.dumps(train(copy.deepcopy(model)))
    earlier = Word2Vec.__new__(Word2Vec)
    earlier.__setstate__(vars(model).copy())  # as version 1 saved it, with the classes
    with pytest.raises(InputError, match="none are saved"):
        train(earlier)


def test_after_an_interrupt_the_same_call_works():
    class Stops(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise KeyboardInterrupt

    model = Word2Vec(classes=(side for side in "ab" * 100), **SMALL)
    model.build_vocab(WALKS)
    with pytest.raises(KeyboardInterrupt):
        train(model, epochs=2, callbacks=[Stops()])
    assert train(model).train_count == 1


def test_a_deep_copy_keeps_its_penalty_and_shares_no_vectors():
    calls = []

    def penalty(vectors, attribute):
        calls.append(1)
        return vectors.sum() * 0

    model = Word2Vec(lambda_=1, penalty=penalty, **SMALL)
    model.build_vocab(text := [line.split() for line in planted_corpus(600).splitlines()])
    held = model.wv.vectors
    before = held.copy()
    train(copy.deepcopy(model), text)
    assert calls
    assert np.array_equal(held, before)
    assert train(model, text).wv.vectors is held
    assert not np.array_equal(held, before)


def test_reset_from_trains_as_a_new_model_does():
    model = Word2Vec(WALKS[:20], **PLAIN)
    model.reset_from(other := Word2Vec(WALKS, **PLAIN))
    assert np.array_equal(train(model).wv.vectors, other.wv.vectors)
    model.build_vocab([["newcomer"]], update=True)
    assert "newcomer" not in other.wv


def test_gensims_default_model_is_refused_with_a_way_on(tmp_path):
    gensim.models.Word2Vec(WALKS, **SMALL).save(path := str(tmp_path / "old.model"))
    with pytest.raises(InputError, match=r"old\.model.*CBOW.*softdebias\.debias"):
        Word2Vec.load(path)


@pytest.mark.parametrize("sentences", [WALKS, WALKS[:8]], ids=["whole", "update"])
def test_a_callback_can_reset_the_loss_and_sees_the_rate_fall(sentences):
    seen = []

    class EpochLoss(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append((model.get_latest_training_loss(), model.min_alpha_yet_reached))
            model.running_training_loss = 0.0

    train(Word2Vec(WALKS, **PLAIN), sentences, epochs=4, compute_loss=True, callbacks=[EpochLoss()])
    losses, rates = zip(*seen, strict=True)
    assert 0 < max(losses) < 1.9 * min(losses)
    assert rates == pytest.approx([0.0188, 0.0125, 0.0063, 0.0001], abs=0.002)


@pytest.mark.parametrize(("binary", "lockf"), [(True, 1.0), (False, 0.0)])
def test_published_vectors_are_merged_in_and_locked_if_asked(tmp_path, binary, lockf):
    published = KeyedVectors(16)
    published.add_vectors(["1", "2", "other"], np.random.default_rng(0).normal(size=(3, 16)))
    published.save_word2vec_format(path := str(tmp_path / "published"), binary=binary)
    model = Word2Vec(**PLAIN)
    model.build_vocab(WALKS)
    model.wv.intersect_word2vec_format(path, binary=binary, lockf=lockf)
    assert np.allclose(model.wv["2"], published["2"])
    for sentences in (WALKS, WALKS[:5]):
        assert np.allclose(train(model, sentences).wv["2"], published["2"]) == (lockf == 0)
    debiasing = Word2Vec(**SMALL)
    debiasing.build_vocab(WALKS)
    debiasing.wv.intersect_word2vec_format(path, binary=binary)
    with pytest.raises(InputError, match=r"pass lockf=1\.0"):
        train(debiasing)


def test_assigned_vectors_bring_their_direction_along_and_take_new_words():
    published = keyed_vectors(planted_embedding())
    she = published["she"].copy()
    model = Word2Vec(workers=1, min_count=1)
    model.wv = published
    text = [[f"w{word}" for word in walk] + ["newcomer"] for walk in WALKS]
    train(model, text)
    model.build_vocab(text, update=True)
    train(model, text[:5])
    assert "newcomer" in model.wv
    assert model.wv.cosine_similarities(she, [model.wv["she"]]) > 0.8


@pytest.mark.parametrize("empty", [None, float("nan")])
def test_an_empty_cell_among_the_sentences_is_named(empty):
    sentences = [*WALKS[:50], empty, *WALKS[50:]]
    with pytest.raises(InputError, match=r"sentence 51 is .*empty cell"):
        Word2Vec(sentences, **PLAIN)
    with pytest.raises(InputError, match="sentence 51 is"):
        train(Word2Vec(WALKS, **PLAIN), sentences)


def test_sentences_that_were_used_up_are_named():
    for source in (Phrases(WALKS)[iter(WALKS)], map(list, WALKS)):
        with pytest.raises(InputError, match="used up"):
            Word2Vec(source, **PLAIN)


def test_the_device_is_the_cpu_unless_another_is_asked_for(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert Word2Vec(WALKS, **PLAIN).device == "cpu"
    with pytest.raises(InputError, match="sees 0 CUDA GPUs"):
        Word2Vec(WALKS, device="cuda", **PLAIN)
    with pytest.raises(InputError, match="must be auto, cpu, cuda"):
        Word2Vec(device="gpu")


def test_a_save_goes_through_a_link_and_may_leave_out_the_vectors(tmp_path):
    (model := Word2Vec(WALKS, **PLAIN)).save(real := tmp_path / "real")
    (link := tmp_path / "link").symlink_to(real)
    train(model).save(link)
    assert link.is_symlink()
    assert Word2Vec.load(real).train_count == 2
    model.save(real, ignore=["wv"])
    assert Word2Vec.load(real).wv is None
    assert train(model).train_count == 3
