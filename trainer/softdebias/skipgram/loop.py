"""The training loop, for CPU, GPU and several processes. It changes a state and yields statistics.

It moves in strides of many steps. Between two strides it sets the learning rate, exchanges updates
with other processes and lets the levers act, and there a run can stop and go on.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from softdebias.corpus.tokens import Corpus
from softdebias.errors import DivergedError
from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES, Blocks, BlockSource, Stream
from softdebias.skipgram.exchange import Exchange
from softdebias.skipgram.graphed import GraphedSkipGram
from softdebias.skipgram.ranks import ALONE, Ranks
from softdebias.skipgram.sampling import Tuning, random_stream
from softdebias.skipgram.step import Model, SkipGram, empty_table
from softdebias.skipgram.text import Text
from softdebias.skipgram.walks import word_load_share
from softdebias.threads import side_by_side, thread_count

if TYPE_CHECKING:  # it needs msgspec, which a bare GPU image lacks
    from softdebias.skipgram.options import SkipGramOptions

BLOCKS_PER_STEP = {"cpu": 128, "cuda": 512}
LARGE_VOCABULARY = 500_000  # from here on a CPU's step is twice as large, to keep 32 threads busy
TOKENS_IN_MEMORY = 1 << 25
# A penalty passes over the whole vocabulary, so this keeps its cost a small share of the time.
STRIDE_TOKENS_PER_WORD = 5
MIN_STRIDES = 100
# Pretrained vectors come without context vectors, so they wait while those catch up.
FROZEN_SHARE = 0.25
DIVERGED_LOSS_RATIO = 2
DIVERGED_LENGTH = 1e15


class Hooks(Protocol):
    """The methods of a lever that the loop calls. `methods.training.lever.Lever` documents them."""

    def shape(self, text: Text) -> None: ...

    def act(self, model: Model, step_size: float) -> None: ...


class ExtraRows(Protocol):
    """Word vectors beyond the vocabulary, which learn from the text but change no other vector."""

    def __len__(self) -> int: ...

    def shape(self, text: Text) -> None: ...

    def descend(self, model: Model, blocks: Blocks, learning_rate: float) -> None: ...


@dataclass(frozen=True)
class Position:
    """How far a training has come. With the model, this is enough to resume it."""

    seed: int
    shard: int = 0
    stride: int = 0  # within the shard
    progress: float = 0.0
    tokens_trained: int = 0


@dataclass(frozen=True)
class Start:
    """Pretrained vectors for some rows. The model holds them times `scale`."""

    rows: NDArray[np.intp]
    vectors: NDArray[np.floating[Any]]
    scale: float


@dataclass
class State:
    """The model and its position, which `Trainer.train` advances together."""

    model: Model
    position: Position


class Trainer:
    """A skip-gram trainer for one corpus, on one device, alone or as one of several processes."""

    def __init__(
        self,
        corpus: Corpus,
        options: SkipGramOptions,
        device: torch.device,
        ranks: Ranks = ALONE,
        extra: ExtraRows | None = None,
        start: Start | None = None,
        tuning: Tuning | None = None,
    ) -> None:
        self._tuning = tuning = tuning or Tuning()
        self._extra = extra
        self._start = start
        self._options = options
        self._device = device
        self._ranks = ranks
        self._word_count = len(corpus.vocabulary)
        self._source = BlockSource(corpus, options, device, ranks, tuning)
        self._shard_count = options.epochs * self._source.shards_per_epoch
        blocks_per_step = _blocks_per_step(int(np.count_nonzero(corpus.counts)), device.type)
        kept = corpus.counts * self._source.keep
        self.skipgram = step_kind(device, options.dim)(
            options.window,
            options.negatives,
            blocks_per_step,
            device,
            shrinks_windows=tuning.shrinks_windows,
            word_load_share=word_load_share(corpus, options.epochs * kept),
        )

        stride_tokens = min(
            max(STRIDE_TOKENS_PER_WORD * self._word_count, 100_000),
            max(
                options.epochs * kept.sum() / MIN_STRIDES,
                blocks_per_step * CENTRES,
                tuning.least_stride,
            ),
        )
        per_shard = round(kept.sum() / self._source.shards_per_epoch / stride_tokens)
        self._strides_per_shard = 1 if ranks.size > 1 else max(1, per_shard)

        # How often each row occurs for each token trained, for an exchange between ranks.
        as_input = kept / kept.sum()
        as_output = as_input + self._source.noise * SHARED_NEGATIVES / CENTRES
        frequencies = np.array([as_input, as_output])
        self._frequencies = Model(*torch.tensor(frequencies, dtype=torch.float32, device=device))
        self._locked = None if tuning.locked is None else torch.tensor(tuning.locked, device=device)
        self._frozen_at_first = self._locked
        if start:
            frozen = torch.zeros(self._word_count, dtype=torch.bool, device=device)
            frozen[start.rows] = True
            self._frozen_at_first = frozen if self._locked is None else frozen | self._locked

    def initial_state(self, seed: int) -> State:
        """Return the state before the first step.

        Word vectors are random, or pretrained where there is a `Start`. Context vectors are zero.
        """
        dim = self._options.dim
        inputs = empty_table(self._word_count + len(self._extra or ()), dim, self._device)
        model = Model(inputs, empty_table(self._word_count, dim, self._device).zero_())
        parts = {Stream.WEIGHTS: model.word_vectors, Stream.EXTRA_ROWS: model.extra_rows}
        for purpose, rows in parts.items():
            rows.uniform_(-1, 1, generator=random_stream(self._device, seed, purpose)).div_(dim)
        if start := self._start:
            inputs[start.rows] = torch.from_numpy(start.vectors * start.scale).to(inputs)
        return State(model, Position(seed))

    def train(
        self, state: State, levers: Sequence[Hooks] = (), until: float = 1.0, pause: float = 1.0
    ) -> Iterator[dict[str, float]]:
        """Advance `state` to `until`, a share of the run, and yield after each stride.

        It yields the stride's learning rate and the loss of its first step. `pause` is where the
        caller means to stop, so that no shard is built beyond it.
        """
        exchange = None
        if self._ranks.size > 1:
            exchange = Exchange(state.model, self._ranks, self._frequencies)
        strides = self._strides_per_shard
        shard = None
        shards = self._shards(state.position, levers, min(until, pause))
        while (start := state.position).progress < until:
            done = start.shard * strides + start.stride + 1
            progress = done / (self._shard_count * strides)
            if until < 1 <= progress:
                return  # however short the run, a warm-up leaves its last stride
            if shard is None or start.stride == 0:
                shard = next(shards)
            blocks = shard.part(start.stride, strides)
            midway = (start.progress + progress) / 2
            rate = self._options.learning_rate * (1 - (1 - self._tuning.final_rate_share) * midway)

            loss = self._checked_loss(state, blocks)
            if exchange:
                exchange.remember(state.model)
            frozen = self._frozen_at_first if start.progress < FROZEN_SHARE else self._locked
            self.skipgram.descend(state.model, blocks, rate, frozen)
            if self._extra:
                self._extra.descend(state.model, blocks, rate)
            tokens = round(self._ranks.total(blocks.token_count))
            if exchange:
                exchange.merge(state.model)
            for lever in levers:
                lever.act(state.model, rate * tokens)
            shard_number, stride = divmod(done, strides)
            state.position = Position(
                start.seed, shard_number, stride, progress, start.tokens_trained + tokens
            )
            if progress >= until:
                self._checked_loss(state, blocks)
            yield {"loss": loss, "learning_rate": rate}

    def held_out_loss(self, model: Model) -> float | None:
        """Return the mean loss per token on the held-out text, or None if there is none."""
        blocks = self._source.held_out()
        if blocks.token_count == 0:
            return None
        steps = blocks.steps(self.skipgram.blocks_per_step)
        total = sum(self.skipgram.loss(model, step) * step.token_count for step in steps)
        return float(total) / blocks.token_count

    def _shards(self, start: Position, levers: Sequence[Hooks], end: float) -> Iterator[Blocks]:
        """Yield the shards from `start` on. On a CPU, each thread builds one, if memory allows."""
        shapers = [lever.shape for lever in levers]
        if self._extra:
            shapers.append(self._extra.shape)
        build = partial(self._source.shard, start.seed, shapers=shapers)
        most = min(thread_count(), TOKENS_IN_MEMORY // self._source.shard_tokens)
        number = start.shard
        stop = math.ceil(end * self._shard_count)
        while True:
            count = max(1, min(most, stop - number)) if self._device.type == "cpu" else 1
            built = side_by_side(build, range(number, number + count))
            while built:
                yield built.pop(0)
            number += count

    def _checked_loss(self, state: State, blocks: Blocks) -> float:
        first_step = blocks.slice(0, self.skipgram.blocks_per_step)
        loss = float(self.skipgram.loss(state.model, first_step))
        loss = self._ranks.total(loss) / self._ranks.size
        untrained = math.log(2) * self.skipgram.centre_weight
        if not loss < DIVERGED_LOSS_RATIO * untrained:
            raise self._diverged(state, f"loss {loss:.3g}")
        return loss

    def require_finite(self, state: State) -> None:
        """Raise `DivergedError` if the vectors have overflowed.

        This reads all rows, since the loss of a few blocks can miss an overflow.
        """
        lengths = state.model.inputs.norm() * state.model.outputs.norm()
        if not lengths < DIVERGED_LENGTH:
            raise self._diverged(state, "the vectors overflowed")

    def _diverged(self, state: State, sign: str) -> DivergedError:
        return DivergedError(
            f"training diverged {state.position.progress:.0%} of the way through ({sign}), so its "
            f"vectors were not written. Lower --learning-rate from {self._options.learning_rate:g}."
        )


def _blocks_per_step(word_count: int, device_type: str) -> int:
    if device_type == "cpu" and word_count >= LARGE_VOCABULARY:
        return 2 * BLOCKS_PER_STEP["cpu"]
    # In a small vocabulary, a large step would have nearly every row damped.
    return min(BLOCKS_PER_STEP[device_type], max(4, word_count // 128))


def step_kind(device: torch.device, dim: int) -> type[SkipGram]:
    """Return the class that computes a skip-gram step on this device, for this dimension."""
    if device.type != "cpu":
        return GraphedSkipGram
    from softdebias.skipgram.kernel.step import MIN_DIM, FusedSkipGram

    return FusedSkipGram if dim >= MIN_DIM else SkipGram
