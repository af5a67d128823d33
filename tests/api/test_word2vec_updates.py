"""How a model's later trainings differ from its first."""

import copy
import random

import numpy as np
import pytest

import softdebias
from softdebias import InputError, Word2Vec
from synthetic import PAIRS, planted_corpus

pytestmark = [
    pytest.mark.usefixtures("few_strides"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

SENTENCES = [line.split() for line in planted_corpus(600).splitlines()]
SMALL = {"vector_size": 16, "epochs": 1, "workers": 1, "min_count": 1}
PAIR_OF = {word: pair for pair in (*PAIRS, ("his", "her")) for word in pair}
COIN = random.Random(0)
# A coin chooses the member of each pair, so no context favours one.
EVEN = [[COIN.choice(PAIR_OF.get(word, [word])) for word in words] for words in SENTENCES]


def trained_on(model, sentences=SENTENCES):
    model.train(sentences, total_examples=len(sentences), epochs=1)
    return model.wv.vectors.copy()


def test_the_seed_decides_the_draws_of_training_and_none_draws_afresh():
    start = Word2Vec(lambda_=0, **SMALL)
    start.build_vocab(SENTENCES)

    def with_seed(seed):
        model = copy.deepcopy(start)
        model.seed = seed
        return trained_on(model).tobytes()

    assert with_seed(0) == with_seed(0)
    assert len({with_seed(seed) for seed in (0, 1, 2, None, None)}) == 5


def test_each_update_draws_other_negatives_and_a_rerun_draws_the_same():
    def three_updates_from_the_same_tables():
        model = Word2Vec(SENTENCES, lambda_=0, seed=0, **SMALL)
        vectors, contexts = model.wv.vectors.copy(), model.syn1neg.copy()
        for _ in range(3):
            model.wv.vectors, model.syn1neg = vectors.copy(), contexts.copy()
            yield trained_on(model).tobytes()

    updates = list(three_updates_from_the_same_tables())
    assert len(set(updates)) == 3
    assert updates == list(three_updates_from_the_same_tables())


def test_only_the_first_training_has_to_show_the_direction():
    with pytest.raises(InputError, match="give no direction"):
        Word2Vec(EVEN, **SMALL)
    model = Word2Vec(SENTENCES, **SMALL)
    for _ in range(2):
        before = model.wv.vectors.copy()
        assert not np.allclose(trained_on(model, EVEN), before)


def test_a_refused_first_training_is_refused_again():
    model = Word2Vec(**SMALL)
    model.build_vocab(EVEN)
    for _ in range(2):
        with pytest.raises(InputError, match="give no direction"):
            trained_on(model, EVEN)


def test_a_stream_may_start_with_a_batch_that_is_too_small_for_a_direction():
    model = Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    for first in range(0, 600, 5):
        trained_on(model, SENTENCES[first : first + 5])
    assert abs(softdebias.inspect(model.wv, "someone")["words"][0]["vectors"]["bias"]) < 0.01
