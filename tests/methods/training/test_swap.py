from collections import Counter

import numpy as np
import pytest
import torch

from softdebias.attribute.matching import match_words
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.methods.training.swap import Swap
from softdebias.skipgram.batches import SHARED_NEGATIVES, BlockSource
from softdebias.skipgram.text import Text
from synthetic import BUILT_IN, data_of

CPU = torch.device("cpu")


def source_of(tmp_path, text, **options):
    (tmp_path / "text").write_text(text)
    config = Config(**{"min_count": 1, "holdout": 0, "subsample": 0} | options)
    corpus = load_corpus([str(tmp_path / "text")], config)
    return BlockSource(corpus, config, CPU)


def swapped_text(source, wordset, share, names=False):
    vocabulary = source.corpus.vocabulary
    swapped = Text.of(np.array(source.corpus.tokens), CPU, torch.Generator().manual_seed)
    Swap(Config(swap=share, swap_names=names), data_of(match_words(wordset, vocabulary))).shape(
        swapped
    )
    text = " ".join(vocabulary.words[row] if row >= 0 else "\n" for row in swapped.tokens)
    return [line.strip() for line in text.splitlines()]


def test_swapping_tells_the_two_uses_of_her_apart(tmp_path):
    lines = ["she gave her book to her", "he told her that his son saw him", "mary met william"]
    source = source_of(tmp_path, "\n".join([*lines, "daughter"]))
    assert swapped_text(source, BUILT_IN, 1.0)[:3] == [
        "he gave his book to him",
        "she told him that her daughter saw her",
        "mary met william",
    ]
    assert swapped_text(source, BUILT_IN, 1.0, names=True)[2] == "william met mary"


def test_swapping_takes_whole_documents_and_spreads_them_over_the_classes(tmp_path):
    source = source_of(tmp_path, "a a a\n" * 3000 + "b c")
    wordset = WordSet(name="three", definitional=(("a", "b", "c"),))
    lines = Counter(swapped_text(source, wordset, 0.5)[:-1])
    assert lines.keys() == {"a a a", "b b b", "c c c"}
    assert [lines[line] / 3000 for line in sorted(lines)] == pytest.approx(
        [0.5, 0.25, 0.25], abs=0.03
    )


def test_swapping_leaves_the_random_stream_alone(corpus):
    config = Config()
    source = BlockSource(loaded := load_corpus([str(corpus)], config), config, CPU)
    words = match_words(BUILT_IN, loaded.vocabulary)
    plain, swapped = (
        source.shard(0, 0),
        source.shard(0, 0, [Swap(Config(swap=0.5), data_of(words)).shape]),
    )
    changed = plain.outputs != swapped.outputs
    assert changed.any()
    assert not changed[:, -SHARED_NEGATIVES:].any()
    assert not words.debiased[plain.outputs[changed]].any()
