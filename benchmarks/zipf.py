"""Random text with the word frequencies of real text."""

from types import SimpleNamespace

import numpy as np
import torch

from softdebias.corpus.tokens import BOUNDARY, Corpus, CorpusFacts
from softdebias.geometry import fit_subspace
from softdebias.methods.training.penalty import removed_share, shrink


def zipf_corpus(word_count, length):
    shares = 1 / np.arange(3, word_count + 3)
    counts = np.maximum(1, shares / shares.sum() * length).astype(np.int64)
    rows = np.repeat(np.arange(BOUNDARY, word_count, dtype=np.int32), [length // 80, *counts])
    tokens = np.random.default_rng(0).permutation(rows)
    facts = CorpusFacts("", length, length, 0, word_count)
    return Corpus(range(word_count), counts, tokens, tokens[:0], facts)


def tracked_penalty(corpus, device):
    """The default penalty's work, with the 30 most frequent words as its pairs."""
    debiased = torch.arange(len(corpus.vocabulary), device=device) >= 30

    def act(model, step_size):
        basis = fit_subspace(model.inputs[:30].view(15, 2, -1).cpu().numpy()).top(1)
        share = removed_share(10 * step_size, len(debiased))
        shrink(model.inputs, model.inputs.new_tensor(basis), debiased * share)

    return SimpleNamespace(shape=lambda text: None, act=act)
