"""Random text with the word frequencies of real text."""

from types import SimpleNamespace

import numpy as np

from softdebias.corpus.tokens import BOUNDARY, Corpus, CorpusFacts
from softdebias.training.penalty import ProjectionPenalty


def zipf_corpus(word_count, length):
    shares = 1 / np.arange(3, word_count + 3)
    counts = np.maximum(1, shares / shares.sum() * length).astype(np.int64)
    rows = np.repeat(np.arange(BOUNDARY, word_count, dtype=np.int32), [length // 80, *counts])
    tokens = np.random.default_rng(0).permutation(rows)
    facts = CorpusFacts("", length, length, 0, word_count)
    return Corpus(range(word_count), counts, tokens, tokens[:0], facts, [])


def tracked_penalty(corpus, dim, device):
    """The default penalty, with the 30 most frequent words as its pairs."""
    debiased = np.arange(len(corpus.vocabulary)) >= 30
    words = SimpleNamespace(definitional=np.arange(30).reshape(15, 2), debiased=debiased)
    return ProjectionPenalty(10, np.eye(1, dim), words, device, tracked=True, hold_pairs=False)
