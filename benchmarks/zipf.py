"""Random text with the word frequencies of real text."""

import numpy as np

from softdebias.corpus.tokens import BOUNDARY, Corpus, CorpusFacts
from softdebias.vocabulary import Vocabulary


def zipf_corpus(word_count, length, pairs=()):
    shares = 1 / np.arange(3, word_count + 3)
    counts = np.maximum(1, shares / shares.sum() * length).astype(np.int64)
    rows = np.repeat(np.arange(BOUNDARY, word_count, dtype=np.int32), [length // 80, *counts])
    tokens = np.random.default_rng(0).permutation(rows)
    named = [word for pair in pairs for word in pair]
    words = named + [f"w{row}" for row in range(len(named), word_count)]
    facts = CorpusFacts("", length, length, 0, word_count)
    return Corpus(Vocabulary(words), counts, tokens, tokens[:0], facts, [])
