"""Cutting a token array into shuffled blocks of centres, contexts and shared negatives."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from softdebias.corpus.tokens import Corpus
from softdebias.skipgram import sampling
from softdebias.skipgram.ranks import ALONE, Ranks
from softdebias.skipgram.sampling import random_stream
from softdebias.skipgram.text import SEGMENT_TOKENS, Text, places_of, read_segments, segment_count

if TYPE_CHECKING:  # it needs msgspec, which a bare GPU image lacks
    from softdebias.skipgram.options import SkipGramOptions

CENTRES = 16
SHARED_NEGATIVES = 16
# An epoch shuffles segments of the corpus, then reads them a shard at a time and shuffles the
# shard's blocks. Only a few shards are ever in memory.
MIN_SHARD_TOKENS = 1 << 20
SHARD_TOKENS_PER_WORD = 8
MIN_EXCHANGES = 50
WIDE_WINDOW = 100  # wider windows make blocks so large that shards are made smaller

Shaper = Callable[[Text], None]  # changes a shard's text in place


class Stream(IntEnum):
    """The purposes of random streams. A lever takes a number from 4 to 99."""

    WEIGHTS = 0
    SEGMENT_ORDER = 1
    SHARD = 2
    HELD_OUT = 3
    EXTRA_ROWS = 100


@dataclass(frozen=True)
class Blocks:
    """A batch of blocks, one in each row. A block is `CENTRES` consecutive centre words.

    Its contexts are its centres with a margin of one window on each side. The centres share their
    negatives.
    """

    centres: Tensor  # [blocks, CENTRES]
    outputs: Tensor  # [blocks, contexts + SHARED_NEGATIVES]
    documents: Tensor  # [blocks, contexts]; equal for tokens of the same document
    token_count: int  # centres that are not padding
    # These mean the same as in `Text`. `tags` and `classes` are [blocks, CENTRES].
    tags: Tensor | None = None
    classes: Tensor | None = None
    ratios: Tensor | None = None

    def __len__(self) -> int:
        return len(self.centres)

    def slice(self, start: int, stop: int) -> Blocks:
        """Return the blocks from `start` up to `stop`, without copying them."""
        stop = min(stop, len(self))
        # The one block that can have padded centres is the last.
        token_count = max(0, min(stop * CENTRES, self.token_count) - start * CENTRES)
        rows = slice(start, stop)
        words = self.centres[rows], self.outputs[rows], self.documents[rows]
        tags = None if self.tags is None else self.tags[rows]
        classes = None if self.classes is None else self.classes[rows]
        return Blocks(*words, token_count, tags, classes, self.ratios)

    def part(self, index: int, parts: int) -> Blocks:
        """Return part number `index` of `parts` nearly equal parts."""
        return self.slice(len(self) * index // parts, len(self) * (index + 1) // parts)

    def steps(self, size: int) -> Iterator[Blocks]:
        """Yield the blocks in batches of at most `size`, one batch for each training step."""
        return (self.slice(start, start + size) for start in range(0, len(self), size))


class BlockSource:
    """The builder of a corpus's shards, each a pure function of the seed and its number."""

    def __init__(
        self,
        corpus: Corpus,
        options: SkipGramOptions,
        device: torch.device,
        ranks: Ranks = ALONE,
        tuning: sampling.Tuning | None = None,
    ) -> None:
        self.corpus = corpus
        self._ranks = ranks
        self.window = options.window
        self.device = device
        tuning = tuning or sampling.Tuning()
        self.keep, self.noise = tuning.probabilities(corpus.counts, options.subsample)
        # Read at token + 1: the first entry is for BOUNDARY, which is never kept.
        self._keep = torch.tensor(np.append(0, self.keep), dtype=torch.float32, device=device)
        self._noise_sums = torch.tensor(np.cumsum(self.noise), device=device)
        shard_tokens = max(MIN_SHARD_TOKENS, SHARD_TOKENS_PER_WORD * len(corpus.vocabulary))
        shard_tokens = max(SEGMENT_TOKENS, shard_tokens // math.ceil(options.window / WIDE_WINDOW))
        if ranks.size > 1:  # they exchange updates after each shard
            most = options.epochs * len(corpus.tokens) // MIN_EXCHANGES
            shard_tokens = max(
                SEGMENT_TOKENS * ranks.size, min(most, options.exchange_every * ranks.size)
            )
        self.shard_tokens = shard_tokens
        self.shards_per_epoch = math.ceil(len(corpus.tokens) / shard_tokens)

    def shard(self, seed: int, number: int, shapers: Sequence[Shaper] = ()) -> Blocks:
        """Build this process's part of shard `number`, with `shapers` applied to its text."""
        epoch, index = divmod(number, self.shards_per_epoch)
        order_stream = random_stream(torch.device("cpu"), seed, Stream.SEGMENT_ORDER, epoch)
        order = torch.randperm(segment_count(self.corpus), generator=order_stream)
        rank = self._ranks.rank
        segments = order[index :: self.shards_per_epoch][rank :: self._ranks.size].tolist()

        def random(purpose: int) -> torch.Generator:
            return random_stream(self.device, seed, purpose, number, rank)

        text = read_segments(self.corpus, segments, self.device, random)
        return self._cut(text, Stream.SHARD, shapers)

    def held_out(self) -> Blocks:
        """Return the held-out blocks. All seeds and variants get the same, so losses compare."""
        random = partial(random_stream, self.device, 0)
        return self._cut(Text.of(self.corpus.held_out, self.device, random), Stream.HELD_OUT)

    def _cut(self, text: Text, purpose: Stream, shapers: Sequence[Shaper] = ()) -> Blocks:
        device = self.device
        window = self.window
        stream = text.random(purpose)
        draws = torch.rand(len(text.tokens), generator=stream, dtype=torch.float32, device=device)
        kept = places_of(draws < self._keep.index_select(0, text.tokens + 1))
        for shape in shapers:  # after subsampling, so that the baseline keeps the same tokens
            shape(text)
        count = max(1, math.ceil(len(kept) / CENTRES))
        margins = (window, count * CENTRES - len(kept) + window)
        tokens, documents = (
            pad(x.index_select(0, kept), margins) for x in (text.tokens, text.documents)
        )
        # Each padding token is a document of its own, so it pairs with nothing.
        documents[:window] = -1 - torch.arange(window, device=device)
        documents[-margins[1] :] = -1 - window - torch.arange(margins[1], device=device)

        order = torch.randperm(count - 1, generator=stream, device=device)
        order = pad(order, (0, 1), value=count - 1)
        width = CENTRES + 2 * window
        contexts = tokens.unfold(0, width, CENTRES).index_select(0, order)
        negatives = sampling.draw_negatives(self._noise_sums, count * SHARED_NEGATIVES, stream)

        def of_centres(values: Tensor | None) -> Tensor | None:
            if values is None:
                return None
            padded = pad(values.index_select(0, kept), (0, count * CENTRES - len(kept)))
            return padded.view(count, CENTRES).index_select(0, order)

        return Blocks(
            contexts[:, window:-window].contiguous(),
            torch.cat([contexts, negatives.view(count, SHARED_NEGATIVES)], dim=1),
            documents.unfold(0, width, CENTRES).index_select(0, order),
            len(kept),
            of_centres(text.tags),
            of_centres(text.classes),
            text.ratios,
        )
