"""`SkipGram.step` fused into one CPU kernel, which numba compiles on first use.

All gradients of a step are those of the tables at its start. `updates` says how they are applied.
"""

from typing import NamedTuple

import numba
import numpy as np
from torch import Tensor

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES, Blocks
from softdebias.skipgram.kernel.barrier import Barrier, new_barrier, open_for_good, wait_for_all
from softdebias.skipgram.kernel.simd import (
    LANES,
    absolute,
    add_product,
    load,
    multiply,
    splat,
    store,
    sum_fours,
    sum_lanes,
    zeros,
)
from softdebias.skipgram.kernel.tiles import (
    TILE,
    Floats,
    Integers,
    Rows,
    aligned_rows,
    compiled,
    dot_products,
    gather,
    inner,
    lay_out_in_fours,
    leaf,
    squared_length,
    weighted_sums,
)
from softdebias.skipgram.kernel.updates import (
    Pace,
    Side,
    add_sums,
    claim_sums,
    deliver,
    find_repeats,
    side_of,
)
from softdebias.skipgram.step import MIN_BLOCKS_A_THREAD, Model, SkipGram, most_load
from softdebias.threads import side_by_side, thread_count

MIN_DIM = LANES
_CORES = numba.config.NUMBA_DEFAULT_NUM_THREADS


class Weighting(NamedTuple):
    documents: Integers
    band: Floats  # [context, centre]
    negative_share: np.float32
    classes: Integers  # as in `Blocks`, or with no rows, as is the next
    ratios: Floats


class FusedSkipGram(SkipGram):
    def descend(
        self, model: Model, blocks: Blocks, learning_rate: float, frozen: Tensor | None = None
    ) -> None:
        conditions = np.empty((0, 0), np.int32), np.empty((0, 0), np.float32)
        if blocks.classes is not None and blocks.ratios is not None:
            conditions = blocks.classes.numpy(), blocks.ratios.numpy()
        band = self._band.T.contiguous().numpy()
        share = np.float32(self._negative_share)
        weighting = Weighting(blocks.documents.numpy(), band, share, *conditions)
        size = self.blocks_per_step
        pace = Pace(learning_rate, most_load(learning_rate), self.centre_weight)
        # More threads than cores would wait for each other at every step.
        parts = max(1, min(thread_count(), size // MIN_BLOCKS_A_THREAD, _CORES))
        inputs = side_of(model.inputs, blocks.centres, frozen, pace, size, parts)
        outputs = side_of(model.outputs, blocks.outputs, None, pace, size, parts)
        barrier = new_barrier()

        def descend_part(part: int) -> None:
            try:
                _descend(inputs, outputs, weighting, size, part, parts, barrier)
            except BaseException:
                open_for_good(barrier)
                raise

        side_by_side(descend_part, range(parts), lambda: open_for_good(barrier))


@leaf
def _sigmoid(score: np.float32) -> np.float32:
    # exp(-s) = exp(-s / 32) ** 32, by a Taylor series: unlike a call to exp, it vectorises.
    x = min(max(score, np.float32(-16)), np.float32(16)) * np.float32(-1 / 32)
    power = np.float32(1 / 5040)
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        power = power * x + np.float32(1 / factorial)
    for _ in range(5):
        power *= power
    return np.float32(1) / (np.float32(1) + power)


@inner(_nrt=False)
def _weigh(weighting: Weighting, block: int, rows: Integers, out: Floats) -> None:
    """`SkipGram.pair_weights` of one block, as [output, centre]."""
    documents = weighting.documents[block]
    band = weighting.band
    contexts = len(weighting.band)
    own = documents[(contexts - CENTRES) // 2 :]
    share = weighting.negative_share
    store(out, contexts, 0, zeros(1))
    for context in range(contexts):
        for centre in range(out.shape[1]):
            weight = band[context, centre] * np.float32(documents[context] == own[centre])
            out[context, centre] = weight
            out[contexts, centre] += weight * share
    for negative in range(contexts + 1, len(out)):
        store(out, negative, 0, load(out, contexts, 0, zeros(1)))
    if len(weighting.ratios):
        classes = weighting.classes[block]
        for negative in range(contexts, len(out)):
            ratios = weighting.ratios[np.uintp(rows[negative])]
            for centre in range(CENTRES):
                out[negative, centre] *= ratios[np.uintp(classes[centre])]


@inner(_nrt=False)
def _find_loads(
    pull: Floats,
    centres: Rows,
    outputs: Rows,
    unseen: Floats,
    of_centres: Floats,
    of_outputs: Floats,
) -> None:
    """`skipgram.slot_loads` of one block."""
    table, rows = outputs
    one = zeros(1)
    for centre in range(CENTRES):
        of_centres[0, centre] = squared_length(centres[0], centres[1][centre], unseen)
    centre_squares = load(of_centres, 0, 0, one)
    centre_loads = one
    for slot in range(len(rows)):
        sizes = absolute(load(pull, slot, 0, one))
        square = splat(squared_length(table, rows[slot], unseen))
        centre_loads = add_product(centre_loads, square, sizes)
        of_outputs[0, slot] = sum_lanes(multiply(sizes, centre_squares))
    store(of_centres, 0, 0, centre_loads)


@inner()
def _compute_steps(
    inputs: Side, outputs: Side, weighting: Weighting, first: int, last: int, step: int, part: int
) -> None:
    """For these blocks: minus the gradients of their centres and of their outputs."""
    dim = inputs.table.shape[1]
    width = outputs.rows.shape[1]
    contexts = len(weighting.band)
    reach = contexts - CENTRES  # a centre c pairs with the contexts c to c + reach
    centres = aligned_rows(CENTRES, dim)
    fours = aligned_rows(centres.shape[1] // 4, 4 * CENTRES)
    parts = aligned_rows(width, 4 * CENTRES)  # of the scores. Those outside the band stay stale.
    pull = aligned_rows(width, CENTRES)
    weights = aligned_rows(width, CENTRES)
    labels = np.zeros(width * CENTRES, np.float32)
    labels[: contexts * CENTRES] = 1
    flat_pull = pull.reshape(-1)
    flat_weights = weights.reshape(-1)
    steps = aligned_rows(width, dim)
    centre_loads = aligned_rows(1, CENTRES)
    output_loads = aligned_rows(1, width)
    unseen = aligned_rows(1, LANES)  # for `squared_length`
    unseen[0, -dim % LANES :] = 1
    numbers = np.arange(width).astype(np.uint32)
    slots = np.empty(width, np.uint32)
    partners = np.empty((CENTRES // TILE, TILE + reach + SHARED_NEGATIVES), np.uint32)
    for tile in range(len(partners)):  # the outputs that pull on each tile of centres
        for index in range(partners.shape[1]):
            skipped = tile * TILE if index < TILE + reach else CENTRES - TILE
            partners[tile, index] = index + skipped

    for block in range(first, last):
        # The products below prefetch the following block's rows, a few lines at a time.
        rows = outputs.rows[block]
        following = min(block + 1, last - 1)
        next_rows = outputs.rows[following]
        next_centres = inputs.rows[following]
        gather(inputs.table, inputs.rows[block], centres)
        lay_out_in_fours(centres, fours)

        # The scores, as [output, centre]. The last tile may overlap the one before.
        for tile in range(0, width, TILE):
            row = min(tile, width - TILE)
            low = max(0, row - reach) if row + TILE <= contexts else 0
            high = min(CENTRES, row + TILE) - 1
            ahead = (outputs.table, next_rows[row:])
            dot_products((outputs.table, rows[row:]), fours, low, high, parts[row:], ahead)
        for row in range(width):
            store(pull, row, 0, sum_fours(load(parts, row, 0, zeros(4))))
        for k in range(dim - dim % 4, dim):  # what the fours leave
            for row in range(width):
                for centre in range(CENTRES):
                    pull[row, centre] += outputs.table[rows[row], k] * centres[centre, k]

        if len(inputs.summed_in) > 1:
            claim_sums(inputs, block, step, part)
            claim_sums(outputs, block, step, part)

        # From scores to pulls, as in `SkipGram.pull`.
        _weigh(weighting, block, rows, weights)
        for pair in range(len(flat_pull)):
            flat_pull[pair] = flat_weights[pair] * (labels[pair] - _sigmoid(flat_pull[pair]))
        own = inputs.table, inputs.rows[block]
        _find_loads(pull, own, (outputs.table, rows), unseen, centre_loads, output_loads)

        # The centres' steps read the outputs in their table, so they come first.
        for row in range(0, CENTRES, TILE):
            ahead = inputs.table, next_centres[row : row + TILE]
            weighted_sums(
                pull.T[row:], partners[row // TILE], (outputs.table, rows), steps[row:], ahead
            )
        deliver(inputs, block, steps, centre_loads, step, part, slots)
        for tile in range(0, width, TILE):
            row = min(tile, width - TILE)
            low = max(0, row - reach) if row + TILE <= contexts else 0
            ahead = outputs.table, next_rows[row + 2 : row + 4]
            terms = numbers[low : min(CENTRES, row + TILE)]
            weighted_sums(pull[row:], terms, (centres, numbers), steps[row:], ahead)
        deliver(outputs, block, steps, output_loads, step, part, slots)


@compiled()
def _descend(
    inputs: Side,
    outputs: Side,
    weighting: Weighting,
    size: int,
    part: int,
    parts: int,
    barrier: Barrier,
) -> None:
    """One thread's part of every step."""
    for side in (inputs, outputs):
        find_repeats(side, size, part, parts)
    for start in range(0, len(inputs.rows), size):
        count = min(size, len(inputs.rows) - start)
        first = start + count * part // parts
        last = start + count * (part + 1) // parts
        if not wait_for_all(barrier, parts):
            return
        _compute_steps(inputs, outputs, weighting, first, last, start // size, part)
        if not wait_for_all(barrier, parts):
            return
        for side in (inputs, outputs):
            add_sums(side, start // size, part)
