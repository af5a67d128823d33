"""`SkipGram.descend_centres` on a CPU."""

import numpy as np

from softdebias.skipgram.batches import SHARED_NEGATIVES
from softdebias.skipgram.kernel.block import sigmoid
from softdebias.skipgram.kernel.simd import (
    LANES,
    add_product,
    blanking,
    load,
    multiply,
    prefetch,
    repeat,
    store,
    sum_lanes,
    zeros,
)
from softdebias.skipgram.kernel.tiles import Floats, Integers, compiled, leaf
from softdebias.skipgram.kernel.updates import move


@compiled()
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
    """Train the rows of `table` against fixed `outputs`, in steps of `size` blocks.

    A block's centres all stand at one position in the text, so they share their pair weights. Every
    row's update waits in `sums` until the step ends.
    """
    dim = table.shape[1]
    width = output_rows.shape[1]
    labels = np.zeros(width, np.float32)
    labels[:-SHARED_NEGATIVES] = 1
    sums = np.zeros(table.shape, np.float32)
    loads = np.zeros(len(table))
    squares = np.empty(width, np.float32)
    pull = np.empty((1, width), np.float32)
    for start in range(0, len(centre_rows), size):
        end = min(start + size, len(centre_rows))
        for block in range(start, end):
            rows = output_rows[block]
            ahead = output_rows[min(block + 1, end - 1)]
            for slot in range(width):
                squares[slot] = _dot(outputs, rows[slot], outputs, rows[slot])
            for centre in centre_rows[block]:
                for slot in range(width):
                    # One cache line more, since a row may start in the middle of one.
                    for column in range(0, dim + LANES, LANES):
                        prefetch(outputs, ahead[slot], column)
                    pull[0, slot] = _dot(table, centre, outputs, rows[slot])
                for slot in range(width):
                    pull[0, slot] = weights[block, slot] * (labels[slot] - sigmoid(pull[0, slot]))
                own_load = np.float32(0)
                for slot in range(width):
                    own_load += abs(pull[0, slot]) * squares[slot]
                loads[centre] += own_load
                _add_weighted_sum(sums, centre, pull, outputs, rows)
        for block in range(start, end):
            for centre in centre_rows[block]:
                damped = rate * most_load / max(most_load, loads[centre])
                move(table, centre, np.float32(damped), sums, centre)
                loads[centre] = 0


@leaf
def _dot(first: Floats, row: int, second: Floats, other: int) -> np.float32:
    """Return the dot product of first[row] and second[other]."""
    end = first.shape[1] - LANES  # the last vector overlaps the one before
    one = zeros(1)
    unseen = multiply(blanking(-end % LANES), load(first, row, end, one))
    products = multiply(unseen, load(second, other, end, one))
    for column in range(0, end, LANES):
        products = add_product(
            products, load(first, row, column, one), load(second, other, column, one)
        )
    total: np.float32 = sum_lanes(products)
    return total


@leaf
def _add_weighted_sum(
    sums: Floats, row: int, pull: Floats, outputs: Floats, rows: Integers
) -> None:
    """Add pull @ outputs[rows] to sums[row]."""
    dim = sums.shape[1]
    one = zeros(1)
    for start in range(0, dim, LANES):
        column = min(start, dim - LANES)
        step = one
        for slot in range(len(rows)):
            step = add_product(
                step, repeat(pull, 0, slot, 1), load(outputs, rows[slot], column, one)
            )
        store(
            sums,
            row,
            column,
            add_product(load(sums, row, column, one), blanking(start - column), step),
        )
