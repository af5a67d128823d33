"""`SkipGram.descend_centres` on a CPU."""

import numpy as np

from softdebias.skipgram.batches import SHARED_NEGATIVES
from softdebias.skipgram.kernel.block import sigmoid
from softdebias.skipgram.kernel.simd import LANES, prefetch
from softdebias.skipgram.kernel.tiles import Floats, Integers, compiled, inner

_leaf = inner(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})


@compiled(fastmath={"reassoc", "contract"})
def descend_centres(
    table: Floats,
    outputs: Floats,
    centre_rows: Integers,  # [block, centre]
    output_rows: Integers,  # [block, output]
    weights: Floats,  # [block, output]
    size: int,
    rate: float,
    most_load: float,
) -> None:
    dim = table.shape[1]
    width = output_rows.shape[1]
    labels = (np.arange(width) < width - SHARED_NEGATIVES).astype(np.float32)
    sums = np.zeros(table.shape, np.float32)
    loads = np.zeros(len(table))
    squares = np.empty(width, np.float32)
    pull = np.empty(width, np.float32)
    for start in range(0, len(centre_rows), size):
        for block in range(start, min(start + size, len(centre_rows))):
            rows = output_rows[block]
            for slot, ahead in enumerate(output_rows[min(block + 1, len(output_rows) - 1)]):
                for column in range(0, dim + LANES, LANES):
                    prefetch(outputs, ahead, column)
                squares[slot] = _dot(outputs, rows[slot], outputs, rows[slot])
            for centre in centre_rows[block]:
                for slot in range(width):
                    pull[slot] = _dot(table, centre, outputs, rows[slot])
                load = np.float32(0)
                for slot in range(width):
                    pull[slot] = weights[block, slot] * (labels[slot] - sigmoid(pull[slot]))
                    load += abs(pull[slot]) * squares[slot]
                loads[centre] += load
                for slot in range(width):
                    _add(sums, centre, pull[slot], outputs, rows[slot])
        for centre in centre_rows[start : start + size].reshape(-1):
            damped = np.float32(rate * most_load / max(most_load, loads[centre]))
            _add(table, centre, damped, sums, centre)
            sums[centre] = 0
            loads[centre] = 0


@_leaf
def _dot(first: Floats, row: int, second: Floats, other: int) -> np.float32:
    total = np.float32(0)
    for k in range(first.shape[1]):
        total += first[row, k] * second[other, k]
    return total


@_leaf
def _add(first: Floats, row: int, scale: np.float32, second: Floats, other: int) -> None:
    for k in range(first.shape[1]):
        first[row, k] += scale * second[other, k]
