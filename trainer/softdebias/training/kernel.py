"""`SkipGram.step` fused into one CPU kernel, which numba compiles on first use.

A block stays in the first-level cache from its gather to its gradients. All gradients of a step
are computed before any is applied, and each row gets its updates in block order, so the result
does not depend on the number of threads.
"""

from functools import partial

import numba
import numpy as np
import torch
from numpy.typing import NDArray

from softdebias.files.compiling import jit
from softdebias.training.batches import CENTRES, SHARED_NEGATIVES, Blocks
from softdebias.training.simd import LANES, add_scaled, load, prefetch, store, zeros
from softdebias.training.skipgram import MIN_BLOCKS_A_THREAD, Model, SkipGram

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Tables = tuple[Floats, Floats]  # inputs, outputs
BlockArrays = tuple[Integers, Integers, Integers]  # centres, outputs, documents
# The band as [context, centre], a negative's share, and `Blocks`' classes and ratios or no rows.
Weighting = tuple[Floats, np.float32, Integers, Floats]
Rates = tuple[Floats, Floats, np.float32]  # damping of inputs and of outputs, learning rate

MIN_DIM = LANES
_TILE = 4
_SCATTER_LOOKAHEAD = 8

_jit = partial(jit, error_model="numpy", fastmath={"contract"})
_compiled, _inlined, _parallel = _jit(), _jit(inline="always"), _jit(parallel=True)


class FusedSkipGram(SkipGram):
    def descend(self, model: Model, blocks: Blocks, learning_rate: float, damping: Model) -> None:
        width = CENTRES + blocks.outputs.shape[1]
        steps = np.empty((self.blocks_per_step, width, model.inputs.shape[1]), dtype=np.float32)
        conditions = np.empty((0, 0), np.int32), np.empty((0, 0), np.float32)
        if blocks.classes is not None and blocks.ratios is not None:
            conditions = blocks.classes.numpy(), blocks.ratios.numpy()
        arguments = (
            (model.inputs.numpy(), model.outputs.numpy()),
            (blocks.centres.numpy(), blocks.outputs.numpy(), blocks.documents.numpy()),
            (self._band.T.contiguous().numpy(), np.float32(self._negative_share), *conditions),
            (damping.inputs.numpy(), damping.outputs.numpy(), np.float32(learning_rate)),
            steps,
        )
        threads = torch.get_num_threads()
        parts = min(threads, numba.config.NUMBA_NUM_THREADS, len(steps) // MIN_BLOCKS_A_THREAD)
        if parts <= 1:
            _descend(*arguments)
            return
        before = numba.get_num_threads()
        numba.set_num_threads(parts)
        _descend_in_parallel(*arguments, parts)
        numba.set_num_threads(before)
        torch.set_num_threads(threads)  # numba's first launch resets OpenMP's count


@_inlined
def _prefetch_row(table: Floats, row: int) -> None:
    for column in range(0, table.shape[1], LANES):
        prefetch(table, row, column)
    prefetch(table, row, table.shape[1] - 1)


@_inlined
def _gather(table: Floats, rows: Integers, out: Floats) -> None:
    dim = table.shape[1]
    for index in range(len(rows)):
        for start in range(0, dim, LANES):
            column = min(start, dim - LANES)
            store(out, index, column, load(table, rows[index], column))


@_inlined
def _multiply_tile(
    left: Floats, right: Floats, out: Floats, row: int, begin: int, end: int
) -> None:
    """Four rows of out = left[:, begin:end] @ right[begin:end]."""
    width = right.shape[1]
    for start in range(0, width, LANES):
        column = min(start, width - LANES)  # the last tile overlaps the one before
        a = b = c = d = zeros()
        for k in range(np.uintp(begin), np.uintp(end)):
            lanes = load(right, k, column)
            a = add_scaled(a, left[np.uintp(row), k], lanes)
            b = add_scaled(b, left[np.uintp(row + 1), k], lanes)
            c = add_scaled(c, left[np.uintp(row + 2), k], lanes)
            d = add_scaled(d, left[np.uintp(row + 3), k], lanes)
        store(out, row, column, a)
        store(out, row + 1, column, b)
        store(out, row + 2, column, c)
        store(out, row + 3, column, d)


@_inlined
def _sigmoid(score: np.float32) -> np.float32:
    # exp(-s) = exp(-s / 32) ** 32, by a Taylor series: unlike a call to exp, it vectorises.
    x = min(max(score, np.float32(-16)), np.float32(16)) * np.float32(-1 / 32)
    power = np.float32(1)
    for order in range(7, 0, -1):
        power = np.float32(1) + power * (x * np.float32(1 / order))
    for _ in range(5):
        power *= power
    return np.float32(1) / (np.float32(1) + power)


@_compiled
def _weigh(documents: Integers, band: Floats, negative_share: np.float32, out: Floats) -> None:
    """`SkipGram.pair_weights` of one block, as [output, centre]."""
    contexts = len(band)
    own = documents[(contexts - CENTRES) // 2 :]
    out[contexts] = 0
    for context in range(contexts):
        for centre in range(out.shape[1]):
            weight = band[context, centre] * np.float32(documents[context] == own[centre])
            out[context, centre] = weight
            out[contexts, centre] += weight * negative_share
    for negative in range(contexts + 1, len(out)):
        store(out, negative, 0, load(out, contexts, 0))


@_compiled
def _condition(rows: Integers, classes: Integers, ratios: Floats, weights: Floats) -> None:
    """Scale the weights of a block's negatives by their ratios for the centres' classes."""
    for output in range(len(rows) - SHARED_NEGATIVES, len(rows)):
        row = np.uintp(rows[output])
        for centre in range(CENTRES):
            weights[output, centre] *= ratios[row, np.uintp(classes[centre])]


@_compiled
def _compute_steps(
    tables: Tables, blocks: BlockArrays, weighting: Weighting, start: int, steps: Floats
) -> None:
    """For each block from `start`: minus the gradients of its centres, then of its outputs."""
    inputs, outputs = tables
    band, negative_share, classes, ratios = weighting
    span = slice(start, start + len(steps))
    centre_rows, output_rows, documents = blocks[0][span], blocks[1][span], blocks[2][span]
    dim, width, contexts = inputs.shape[1], output_rows.shape[1], len(band)
    reach = contexts - CENTRES
    centres, centres_t = np.empty((CENTRES, dim), np.float32), np.empty((dim, CENTRES), np.float32)
    others = np.empty((width, dim), np.float32)
    pull, weights = np.empty((width, CENTRES), np.float32), np.empty((width, CENTRES), np.float32)
    labels = np.zeros(width * CENTRES, np.float32)
    labels[: contexts * CENTRES] = 1
    flat_pull, flat_weights, pull_t = pull.reshape(-1), weights.reshape(-1), pull.T

    for block in range(len(centre_rows)):
        following = min(block + 1, len(centre_rows) - 1)
        _gather(inputs, centre_rows[block], centres)
        _gather(outputs, output_rows[block], others)
        for k in range(dim):
            for centre in range(CENTRES):
                centres_t[k, centre] = centres[centre, k]
        for tile in range(0, width, _TILE):
            row = min(tile, width - _TILE)
            for ahead in range(row, row + _TILE):
                _prefetch_row(outputs, output_rows[following, ahead])
            _multiply_tile(others, centres_t, pull, row, 0, dim)

        _weigh(documents[block], band, negative_share, weights)
        if len(ratios):
            _condition(output_rows[block], classes[start + block], ratios, weights)
        for pair in range(len(flat_pull)):
            flat_pull[pair] = flat_weights[pair] * (labels[pair] - _sigmoid(flat_pull[pair]))

        centre_steps, output_steps = steps[block, :CENTRES], steps[block, CENTRES:]
        for row in range(0, CENTRES, _TILE):
            for ahead in range(row, row + _TILE):
                _prefetch_row(inputs, centre_rows[following, ahead])
            _multiply_tile(pull_t, others, centre_steps, row, row, width)
        for tile in range(0, width, _TILE):
            row = min(tile, width - _TILE)
            # Outside the band, a context's pull is zero.
            first = max(0, row - reach) if row + _TILE <= contexts else 0
            _multiply_tile(pull, centres, output_steps, row, first, min(CENTRES, row + _TILE))


@_compiled
def _scatter(
    table: Floats,
    rows: Integers,
    steps: Floats,
    offset: int,
    damping: Floats,
    rate: np.float32,
    part: int,
    parts: int,
) -> None:
    """Add the steps of the rows that this part owns."""
    dim, flat_steps = table.shape[1], steps.reshape(-1, steps.shape[2])
    targets, sources = np.empty(rows.size + 1, np.uintp), np.empty(rows.size + 1, np.uintp)
    count = 0
    for block in range(len(rows)):
        for slot in range(rows.shape[1]):
            targets[count] = rows[block, slot]
            sources[count] = block * steps.shape[1] + offset + slot
            # Neighbouring rows share cache lines, so a part owns them in runs of four.
            count += (((rows[block, slot] >> 2) * 157 & 255) * parts >> 8) == np.intp(part)
    for index in range(count):
        ahead = min(index + _SCATTER_LOOKAHEAD, count - 1)
        _prefetch_row(table, targets[ahead])
        _prefetch_row(flat_steps, sources[ahead])
        row, source = targets[index], sources[index]
        scale = rate * damping[row]
        # The last lanes overlap the ones before, so they are read before those are written.
        end = dim - LANES
        last = add_scaled(load(table, row, end), scale, load(flat_steps, source, end))
        for column in range(0, end, LANES):
            step = load(flat_steps, source, column)
            store(table, row, column, add_scaled(load(table, row, column), scale, step))
        store(table, row, end, last)


@_compiled
def _apply_steps(
    tables: Tables,
    blocks: BlockArrays,
    rates: Rates,
    start: int,
    steps: Floats,
    part: int,
    parts: int,
) -> None:
    for side in range(2):
        rows = blocks[side][start : start + len(steps)]
        damping = rates[1] if side else rates[0]
        _scatter(tables[side], rows, steps, side * CENTRES, damping, rates[2], part, parts)


@_compiled
def _descend(
    tables: Tables, blocks: BlockArrays, weighting: Weighting, rates: Rates, steps: Floats
) -> None:
    for start in range(0, len(blocks[0]), len(steps)):
        filled = steps[: len(blocks[0]) - start]
        _compute_steps(tables, blocks, weighting, start, filled)
        _apply_steps(tables, blocks, rates, start, filled, 0, 1)


@_compiled
def _share(count: int, part: int, parts: int) -> int:
    return count * int(np.intp(part)) // parts  # prange's index is unsigned


@_parallel
def _descend_in_parallel(
    tables: Tables,
    blocks: BlockArrays,
    weighting: Weighting,
    rates: Rates,
    steps: Floats,
    parts: int,
) -> None:
    for start in range(0, len(blocks[0]), len(steps)):
        count = min(len(steps), len(blocks[0]) - start)
        for part in numba.prange(parts):
            first, last = _share(count, part, parts), _share(count, part + 1, parts)
            _compute_steps(tables, blocks, weighting, start + first, steps[first:last])
        for part in numba.prange(parts):
            _apply_steps(tables, blocks, rates, start, steps[:count], part, parts)
