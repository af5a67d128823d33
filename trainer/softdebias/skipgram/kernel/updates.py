"""How the kernel's updates reach the tables: at once, or through the sums of repeated rows."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from softdebias.skipgram.kernel.simd import (
    LANES,
    add_product,
    address,
    load,
    prefetch_to_write,
    splat,
    store,
    zeros,
)
from softdebias.skipgram.kernel.tiles import Addresses, Floats, Slots, aligned_rows, inner, leaf

Numbers = NDArray[np.uint32]  # unsigned indices need no check for negative ones

# A repeated row's updates are counted in units of UNIT * the total weight that its pairs can have
# in the step. The package's docstring gives the bound below which the sums are exact.
UNIT = np.float32(2**-21)
LOAD_UNIT = 2.0**-16  # loads are summed as whole numbers of this
_SHIFT = np.float32(1.5 * 2**23)  # adding it and taking it off rounds to a whole number
_PLACES_AHEAD = 3  # how far `add_sums` prefetches


class Side(NamedTuple):
    """One table, of word vectors or context vectors, with what a run of steps needs for it.

    Place 0 is a dummy, shared by all rows that occur once. Loops add to its weight and load like
    any other place's, which saves them a branch, and `add_sums` skips it.
    """

    table: Floats
    rows: Numbers  # [block, slot]
    frozen: NDArray[np.bool_]  # [row]: true where the row must not change; or empty
    rate: np.float32
    most_load: np.float32
    slot_weights: Numbers  # [slot]: a bound on the total weight of its pairs
    places: Numbers  # [block, slot]
    ends: NDArray[np.intp]  # [step]: one past the last place in use
    waiting: Numbers  # [step, place]: the repeated row
    weights: Numbers  # [step, place]: the sum of `slot_weights` over that row's slots
    sums: Floats  # [thread * places + place, dim], in the row's units
    loads: NDArray[np.int64]  # [thread, place]: positive if the thread has a sum there


def side_of(
    table: Tensor,
    rows: Tensor,
    frozen: Tensor | None,
    slot_weights: list[int],
    rate: float,
    most_load: float,
    size: int,
    parts: int,
) -> Side:
    """Allocate a table's bookkeeping, for steps of `size` blocks on `parts` threads."""
    # The kernel goes by addresses, so it would misread anything else.
    assert table.dtype == torch.float32 and table.is_contiguous() and rows.dtype == torch.int32
    # A repeated row fills two slots or more. The spare places keep threads off one cache line.
    places = size * rows.shape[1] // 2 + LANES
    steps = -(-len(rows) // size)
    return Side(
        table.numpy(),
        rows.numpy().view(np.uint32),
        np.empty(0, np.bool_) if frozen is None else frozen.numpy(),
        np.float32(rate),
        np.float32(most_load),
        np.array(slot_weights, np.uint32),
        np.empty(rows.shape, np.uint32),
        np.empty(steps, np.intp),
        np.empty((steps, places), np.uint32),
        np.zeros((steps, places), np.uint32),
        aligned_rows(parts * places, table.shape[1]),
        np.zeros((parts, places), np.int64),
    )


@inner()
def find_repeats(side: Side, size: int, part: int, parts: int) -> None:
    """Give each repeated row a place and a total weight, in this thread's share of the steps."""
    tally = np.zeros(len(side.table), np.uint32)
    place_of = np.zeros(len(side.table), np.uint32)
    for step in range(part, len(side.waiting), parts):
        blocks = range(step * size, min((step + 1) * size, len(side.rows)))
        waiting = side.waiting[step]
        end = 1
        for row in side.rows[blocks.start : blocks.stop].reshape(-1):
            tally[row] += 1
            waiting[end] = row  # the next row overwrites it, unless this is its second occurrence
            end += tally[row] == 2
        side.ends[step] = end
        for place in range(1, end):
            place_of[waiting[place]] = place
        for block in blocks:
            for slot in range(side.rows.shape[1]):
                row = side.rows[block, slot]
                side.places[block, slot] = place_of[row]
                side.weights[step, place_of[row]] += side.slot_weights[slot]
                tally[row] = 0
        for row in waiting[1:end]:
            place_of[row] = 0


@leaf
def locate(side: Side, block: int, out: Addresses) -> None:
    """Write the address of each of the block's rows into `out`, after any filler slots."""
    rows = side.rows[block]
    out = out[len(out) - len(rows) :]
    for slot in range(len(rows)):
        out[slot] = address(side.table, rows[slot])


@leaf
def find_targets(side: Side, block: int, part: int, slots: Slots) -> None:
    """Point each slot's target at its table row or, for a repeated row, at this thread's sum."""
    places = side.places[block]
    fillers = len(slots.rows) - len(places)
    rows = slots.rows[fillers:]
    targets = slots.targets[fillers:]
    own = part * side.loads.shape[1]
    for slot in range(len(places)):
        sums = address(side.sums, own + places[slot])
        targets[slot] = rows[slot] + (places[slot] > 0) * (sums - rows[slot])


@leaf
def find_scales(side: Side, block: int, step: int, part: int, slots: Slots) -> None:
    """Set the scale and shift of each slot's update, and add its load to this thread's loads.

    A row that occurs once is scaled by its damped rate. A repeated row is scaled to its units and
    rounded, and is damped later, when its whole load is known. A frozen row is scaled by 0.
    """
    places = side.places[block]
    fillers = len(slots.rows) - len(places)
    loads = slots.loads[0, fillers:]
    scales = slots.scales[0, fillers:]
    shifts = slots.shifts[0, fillers:]
    own_loads = side.loads[part]
    weights = side.weights[step]
    for slot in range(len(places)):
        # The extra 1 tells `add_sums` that this thread has a sum here, even with a load of 0.
        own_loads[places[slot]] += 1 + np.int64(loads[slot] * np.float32(1 / LOAD_UNIT))
        scales[slot] = weights[places[slot]]  # fetched here, so that the next loop vectorises
    for slot in range(len(places)):
        waits = places[slot] > 0
        shifts[slot] = _SHIFT if waits else np.float32(0)
        in_units = np.float32(1) / (UNIT * scales[slot])
        damped = _damped_rate(side, loads[slot])
        scales[slot] = in_units if waits else damped
    if len(side.frozen):
        for slot, row in enumerate(side.rows[block]):
            scales[slot] *= not side.frozen[row]


@inner(_nrt=False)
def add_sums(side: Side, step: int, part: int) -> None:
    """End a step: apply all threads' sums to this thread's share of the repeated rows.

    It leaves those sums and loads 0.
    """
    (parts, places) = side.loads.shape
    count = side.ends[step] - 1
    end = 1 + count * (part + 1) // parts
    for place in range(1 + count * part // parts, end):
        _prefetch_place(side, step, min(place + _PLACES_AHEAD, end - 1))
        row_load = 0
        first = 0  # the first thread that has a sum collects the others
        for other in range(parts):
            if side.loads[other, place] == 0:
                continue
            source = other * places + place
            if first:
                move(side.sums, first, np.float32(1), side.sums, source)
            first = first or source
            row_load += side.loads[other, place]
            side.loads[other, place] = 0
        rate = _damped_rate(side, np.float32(row_load * LOAD_UNIT))
        scale = rate * UNIT * np.float32(side.weights[step, place])
        move(side.table, side.waiting[step, place], scale, side.sums, first)


@leaf
def _prefetch_place(side: Side, step: int, place: int) -> None:
    """Prefetch a place's table row, and each thread's sum for it."""
    (parts, places) = side.loads.shape
    for column in range(0, side.sums.shape[1] + 1, LANES):
        prefetch_to_write(side.table, side.waiting[step, place], column)
    for other in range(parts):
        if side.loads[other, place]:
            for column in range(0, side.sums.shape[1], LANES):
                prefetch_to_write(side.sums, other * places + place, column)


@leaf
def move(table: Floats, row: int, scale: np.float32, sums: Floats, source: int) -> None:
    """Add scale * sums[source] to table[row], and set sums[source] to 0."""
    end = table.shape[1] - LANES
    one = zeros(1)
    factor = splat(scale)
    # The last vector overlaps the one before, so it is read before that is written.
    last = add_product(load(table, row, end, one), factor, load(sums, source, end, one))
    for column in range(0, end, LANES):
        more = load(sums, source, column, one)
        store(table, row, column, add_product(load(table, row, column, one), factor, more))
        store(sums, source, column, one)
    store(table, row, end, last)
    store(sums, source, end, one)


@leaf
def _damped_rate(side: Side, row_load: np.float32) -> np.float32:
    """Return the learning rate of a row with this load, as `skipgram.step.damped_rates` does."""
    return side.rate * side.most_load / max(side.most_load, row_load)
