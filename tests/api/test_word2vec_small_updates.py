"""An update of a little text works on the rows that it reaches, and stays debiased."""

import copy
import pickle

import numpy as np
import pytest

import softdebias
from softdebias import Word2Vec
from softdebias.api.word2vec.tables import row_checksums
from softdebias.api.word2vec.updates import Sampling
from synthetic import planted_corpus

pytestmark = [
    pytest.mark.usefixtures("few_strides"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

SENTENCES = [line.split() for line in planted_corpus(1200).splitlines()]
SMALL = {"vector_size": 16, "epochs": 2, "workers": 1, "min_count": 1}
IDLE = {f"idle{number}": 1 for number in range(3000)}


def trained(**method):
    model = Word2Vec(**SMALL, **method)
    model.build_vocab(SENTENCES)
    model.build_vocab_from_freq(IDLE, update=True)
    model.train(SENTENCES, total_examples=len(SENTENCES), epochs=2)
    return model


@pytest.fixture(scope="module")
def original():
    return trained()


@pytest.fixture
def model(original):
    return copy.deepcopy(original)


def update(model, sentences=SENTENCES[:10], **options):
    return model.train(sentences, total_examples=len(sentences), **{"epochs": 1} | options)


def direct_bias(wv):
    return softdebias.evaluate(wv)["vectors"]["scores"]["direct_bias"]["value"]


def leaning(wv, word):
    return softdebias.inspect(wv, word)["words"][0]["vectors"]["bias"]


def test_only_the_rows_that_the_text_reaches_change_and_they_do_so_in_place(model, monkeypatch):
    update(model)
    monkeypatch.setattr("softdebias.api.word2vec.updates.match_words", None)
    held = model.wv.vectors
    before = held.copy()
    update(model, sentences := SENTENCES[10:20])
    assert model.wv.vectors is held
    moved = np.flatnonzero(np.abs(held - before).max(axis=1) > 1e-6)
    reached = {model.wv.key_to_index[word] for words in sentences for word in words}
    assert len(moved) > len(reached) / 3
    assert set(moved) <= reached
    assert (held != before).any(axis=1).sum() < 3 * sum(map(len, sentences))


def test_direct_bias_is_gone_after_every_update_and_the_pairs_catch_up(model):
    she = model.wv["she"].copy()
    for first in range(0, 1200, 100):
        update(model, SENTENCES[first : first + 100])
        if first % 400 == 0:
            assert direct_bias(model.wv) < 0.01
    assert not np.allclose(model.wv["she"], she, atol=1e-3)
    assert direct_bias(trained(lambda_=0).wv) > 0.1


@pytest.mark.parametrize(
    ("method", "is_debiased"), [({}, True), ({"lambda_": 10}, True), ({"lambda_": 0}, False)]
)
def test_a_new_word_comes_out_debiased(method, is_debiased):
    model = trained(**method)
    update(model)
    more = [[*words[:3], "newcomer", *words[3:]] for words in SENTENCES if "she" in words][:60]
    model.build_vocab(more, update=True)
    update(model, more, epochs=2)
    assert model.debiasing["backlog"]["tokens"]  # the whole table was not worked on
    assert (abs(leaning(model.wv, "newcomer")) < 0.02) == is_debiased


def test_the_first_update_after_a_training_matches_no_words_again(monkeypatch):
    model = trained()
    monkeypatch.setattr("softdebias.api.word2vec.updates.match_words", None)
    update(model)
    assert direct_bias(model.wv) < 0.01


def test_the_penalty_that_small_updates_put_off_is_applied(monkeypatch):
    def bias_after_updates(model):
        for first in range(0, 2400, 100):
            update(model, SENTENCES[first % 1200 :][:100])
        return direct_bias(model.wv)

    start = trained(lambda_=30)
    with_it = bias_after_updates(copy.deepcopy(start))
    monkeypatch.setattr("softdebias.api.word2vec.updates.TOKENS_PER_WORD", 10**6)
    assert with_it < bias_after_updates(start) / 2


def test_a_row_that_the_program_has_changed_is_trained_on_as_it_now_is(model):
    word = next(word for word in SENTENCES[0] if word.startswith("t"))
    other = model.wv.key_to_index["someone"]
    unedited = model.vectors_before_edit[other].copy()
    model.wv[word] = mine = -model.wv[word]
    update(model, start_alpha=1e-9)
    assert model.wv[word] == pytest.approx(mine, abs=1e-3)
    assert model.vectors_before_edit[other] == pytest.approx(unedited, abs=1e-4)


def test_a_checksum_sees_the_usual_changes_to_a_row():
    rows = np.random.default_rng(0).normal(size=(100, 16)).astype(np.float32)
    for changed in (-rows, 2 * rows, rows[:, ::-1], np.zeros_like(rows)):
        assert (row_checksums(changed) != row_checksums(rows)).all()
    assert (row_checksums(rows[::2]) == row_checksums(rows)[::2]).all()


def test_negatives_follow_the_counts_of_all_texts():
    totals = np.array([0, 16, 81, 0, 1, 256])
    rows, counts = Sampling(totals, 0.75).negatives(100, seed=0)
    assert dict(zip(rows, counts, strict=True)) == {1: 8, 2: 27, 4: 1, 5: 64}


def test_an_update_is_the_same_on_any_number_of_workers_and_goes_on_after_a_save(model, two_cores):
    other = copy.deepcopy(model)
    other.workers = 4
    for one in (model, other):
        update(one, SENTENCES[:100])
    assert np.array_equal(model.wv.vectors, other.wv.vectors)
    loaded = pickle.loads(pickle.dumps(model))
    update(loaded)
    assert loaded.debiasing["backlog"]["tokens"] > model.debiasing["backlog"]["tokens"]
    assert direct_bias(loaded.wv) < 0.01


def test_a_failed_update_changes_nothing(model):
    before = model.wv.vectors.copy(), model.syn1neg.copy()
    with pytest.raises(softdebias.DivergedError):
        update(model, SENTENCES[:100], start_alpha=1e6)
    assert all(map(np.array_equal, before, (model.wv.vectors, model.syn1neg)))


def test_sorting_the_words_between_updates_misaligns_nothing(model):
    model.build_vocab([["newcomer"] * 5000], update=True)
    update(model)
    contexts = model.syn1neg[model.wv.key_to_index["she"]].copy()
    model.wv.sort_by_descending_frequency()
    assert model.wv.index_to_key[0] == "newcomer"
    update(model, start_alpha=1e-9)
    assert model.syn1neg[model.wv.key_to_index["she"]] == pytest.approx(contexts, abs=1e-4)
    assert direct_bias(model.wv) < 0.01


def test_a_pair_that_comes_with_the_first_update_after_a_load_leaves_no_bias():
    without = [[word for word in words if word != "woman"] for words in SENTENCES]
    model = pickle.loads(pickle.dumps(Word2Vec(without, **SMALL)))
    model.build_vocab(more := [["she", "her", "woman"] * 3] * 5, update=True)
    update(model, more)
    assert direct_bias(model.wv) < 0.01


def test_other_vectors_of_the_same_words_do_not_stay_biased_in_silence():
    model = trained(lambda_=10)
    model.wv = trained(lambda_=0).wv
    with pytest.warns(UserWarning, match="is still there"):
        update(model)
