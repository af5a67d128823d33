"""`SkipGram.step` fused into one CPU kernel, which numba compiles on first use."""

import math

import numba
import numpy as np
from torch import Tensor

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES, Blocks
from softdebias.skipgram.kernel.barrier import (
    Counter,
    new_barrier,
    open_for_good,
    take,
    wait_for_all,
)
from softdebias.skipgram.kernel.block import Desk, Weighting, descend_block, new_desk
from softdebias.skipgram.kernel.centres import descend_centres
from softdebias.skipgram.kernel.simd import LANES
from softdebias.skipgram.kernel.tiles import compiled
from softdebias.skipgram.kernel.updates import Side, add_sums, find_repeats, locate, side_of
from softdebias.skipgram.step import MIN_BLOCKS_A_THREAD, Model, SkipGram, most_load
from softdebias.threads import side_by_side, thread_count

MIN_DIM = LANES
_CORES = numba.config.NUMBA_DEFAULT_NUM_THREADS


class FusedSkipGram(SkipGram):
    """A `SkipGram` whose steps run in the compiled kernel. It needs `MIN_DIM` dimensions."""

    def descend(
        self, model: Model, blocks: Blocks, learning_rate: float, frozen: Tensor | None = None
    ) -> None:
        """Set up the kernel's buffers, and train on all the blocks with this call's threads."""
        conditions = np.empty((0, 0), np.int32), np.empty((0, 0), np.float32)
        if blocks.classes is not None and blocks.ratios is not None:
            conditions = blocks.classes.numpy(), blocks.ratios.numpy()
        band = self._band.T.contiguous().numpy()
        share = np.float32(self._negative_share)
        weighting = Weighting(blocks.documents.numpy(), band, share, *conditions)
        size = self.blocks_per_step
        of_centres, of_outputs = self._slot_weights(blocks)
        # More threads than cores would wait for each other at every step.
        parts = max(1, min(thread_count(), size // MIN_BLOCKS_A_THREAD, _CORES))
        most = most_load(learning_rate)
        word_most = most * self.word_load_share
        inputs = side_of(
            model.inputs, blocks.centres, frozen, of_centres, learning_rate, word_most, size, parts
        )
        outputs = side_of(
            model.outputs, blocks.outputs, None, of_outputs, learning_rate, most, size, parts
        )
        barrier = new_barrier()
        taken = np.zeros((len(inputs.waiting), 1), np.int64)  # [step]: counts the blocks taken

        def descend_part(part: int) -> None:
            try:
                desk = new_desk(inputs.table.shape[1], self._window)
                _descend(inputs, outputs, weighting, size, part, parts, barrier, taken, desk)
            except BaseException:
                open_for_good(barrier)
                raise

        side_by_side(descend_part, range(parts), lambda: open_for_good(barrier))

    def descend_centres(self, model: Model, blocks: Blocks, rate: float) -> None:
        """Train only the centres' word vectors, in the kernel of `centres.py`."""
        weights = self.pair_weights(blocks)[:, 0]
        arrays = model.inputs, model.outputs, blocks.centres, blocks.outputs, weights
        size = self.blocks_per_step
        most = most_load(rate) * self.word_load_share
        descend_centres(*(one.numpy() for one in arrays), size, rate, most)

    def _slot_weights(self, blocks: Blocks) -> tuple[list[int], list[int]]:
        """Return a bound on the total pair weight of each centre slot, and of each output slot.

        The bound leaves out the ratios of conditional negatives.
        """
        pairs = math.ceil(self._band[0].sum())
        if pairs > CENTRES and len(blocks):  # a window may be far wider than any document
            first_centres = blocks.documents[:, self._window, None]
            pairs = min(pairs, CENTRES + int((blocks.documents == first_centres).sum(dim=1).max()))
        noise = math.ceil(pairs * self._negative_share * SHARED_NEGATIVES)
        contexts = [min(pairs, CENTRES)] * blocks.documents.shape[1]
        return [pairs + noise] * CENTRES, contexts + [noise] * SHARED_NEGATIVES


@compiled()
def _descend(
    inputs: Side,
    outputs: Side,
    weighting: Weighting,
    size: int,
    part: int,
    parts: int,
    barrier: Counter,
    taken: Counter,
    desk: Desk,
) -> None:
    """Run one thread's share of every step, with `size` blocks to a step.

    Blocks are taken on demand, since cores differ in speed. A thread takes its next block early, so
    that it can prefetch that block's rows.
    """
    for side in (inputs, outputs):
        find_repeats(side, size, part, parts)
    for step in range(len(taken)):
        end = min((step + 1) * size, len(inputs.rows))
        if not wait_for_all(barrier, parts):
            return
        block = step * size + take(taken[step])
        while block < end:
            following = step * size + take(taken[step])
            locate(inputs, block, desk.centres.rows)
            locate(outputs, block, desk.outputs.rows)
            locate(inputs, min(following, end - 1), desk.centres.ahead)
            locate(outputs, min(following, end - 1), desk.outputs.ahead)
            descend_block(inputs, outputs, weighting, desk, block, step, part)
            block = following
        if not wait_for_all(barrier, parts):
            return
        for side in (inputs, outputs):
            add_sums(side, step, part)
