"""The samplers' frequencies, and what the blocks hold."""

from collections import Counter

import numpy as np
import pytest
import torch
from gensim.models import Word2Vec
from scipy.stats import chisquare

from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.skipgram import batches
from softdebias.skipgram.batches import SHARED_NEGATIVES, BlockSource
from softdebias.skipgram.ranks import Ranks
from softdebias.skipgram.sampling import draw_negatives, keep_probabilities, noise_distribution
from softdebias.skipgram.step import SkipGram

CPU = torch.device("cpu")


def source_of(tmp_path, text, ranks=None, **options):
    (tmp_path / "text").write_text(text)
    config = Config(**{"min_count": 1, "holdout": 0, "subsample": 0} | options)
    corpus = load_corpus([str(tmp_path / "text")], config)
    return BlockSource(corpus, config, CPU, ranks or Ranks(0, 1))


def centres_of(blocks):
    return blocks.centres.flatten()[: blocks.token_count].numpy()


def zipf_text():
    return " ".join(f"w{n}" for n in np.random.default_rng(0).zipf(1.5, 200_000) % 40)


def test_the_samplers_use_the_probabilities_of_gensim():
    counts = np.array([50_000, 9_000, 700, 60, 5])
    model = Word2Vec(vector_size=2, min_count=1, sample=1e-3)
    model.build_vocab_from_freq({f"w{row}": int(count) for row, count in enumerate(counts)})
    keep = model.wv.expandos["sample_int"] / (2**32 - 1)
    np.testing.assert_allclose(keep_probabilities(counts, 1e-3), keep, atol=1e-8)
    noise = np.diff(model.cum_table, prepend=0) / model.cum_table[-1]
    np.testing.assert_allclose(noise_distribution(counts), noise, atol=1e-8)


def test_blocks_hold_words_and_negatives_at_the_right_frequencies(tmp_path):
    source = source_of(tmp_path, zipf_text(), subsample=1e-2)
    counts, blocks = source.corpus.counts, source.shard(0, 0)
    seen = np.bincount(centres_of(blocks), minlength=len(counts))
    expected = counts * keep_probabilities(counts, 1e-2)
    spread = np.sqrt(expected * (1 - expected / counts))
    assert (np.abs(seen - expected) <= 4 * spread + 1e-6).all()
    assert seen[0] < 0.3 * counts[0]

    negatives = np.bincount(blocks.outputs[:2000, -SHARED_NEGATIVES:].flatten())
    for power, fits in ((0.75, True), (0.8, False)):
        shares = counts**power / (counts**power).sum()
        assert (chisquare(negatives, shares * negatives.sum()).pvalue > 0.01) == fits


def test_a_word_too_rare_for_one_draw_still_comes_at_its_frequency():
    shares, stream = torch.tensor([0.9, 0.09, 0.01], dtype=torch.float64), torch.Generator()
    stream.manual_seed(0)
    draws = torch.cat([draw_negatives(shares.cumsum(0), 4, stream) for _ in range(4000)])
    np.testing.assert_allclose(draws.bincount() / len(draws), shares, rtol=0.2)


@pytest.mark.parametrize("size", [1, 3])
def test_an_epoch_trains_every_token_of_a_one_line_corpus_once(tmp_path, monkeypatch, size):
    monkeypatch.setattr(batches, "MIN_SHARD_TOKENS", 50_000)
    sources = [source_of(tmp_path, zipf_text(), Ranks(rank, size)) for rank in range(size)]
    shards = sources[0].shards_per_epoch
    assert shards > 1
    seen = np.concatenate([centres_of(s.shard(0, n)) for s in sources for n in range(shards)])
    assert np.array_equal(np.bincount(seen), sources[0].corpus.counts)


def test_pairs_stay_inside_their_documents_and_off_the_padding(tmp_path):
    source = source_of(tmp_path, "a b c\nd e\nf\n" * 3, window=2)
    blocks, words = source.shard(0, 0), source.corpus.vocabulary.words
    weights = SkipGram(2, 5, 8, CPU).pair_weights(blocks)[..., :-SHARED_NEGATIVES]
    pairs = Counter()
    for block, centre, context in weights.nonzero().tolist():
        pair = words[blocks.centres[block, centre]] + words[blocks.outputs[block, context]]
        pairs[pair] += float(weights[block, centre, context])
    assert pairs == {"ab": 3, "ba": 3, "bc": 3, "cb": 3, "ac": 1.5, "ca": 1.5, "de": 3, "ed": 3}


def test_a_shard_depends_on_its_seed_and_number_alone(tmp_path):
    source = source_of(tmp_path, zipf_text(), subsample=1e-2)
    first, next_epoch, other_seed, again = (
        source.shard(*key).outputs[:100] for key in ((0, 0), (0, 1), (1, 0), (0, 0))
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, next_epoch)
    assert not torch.equal(first, other_seed)
