"""How the kernel's gradients reach the tables.

A row that occurs once in a step is updated at once, while it is in the cache. The others must wait
for the step's end, and each thread sums its own updates of them. It sums whole numbers of a small
unit, which is exact, so the sum is the same in any order and for any number of threads.
"""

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
from softdebias.skipgram.step import most_load

Numbers = NDArray[np.uint32]  # unsigned indices need no check for negative ones

# A row's unit is this share of the weight that its pairs can have in the step. Its sums are then
# exact while error times entry stays below 4 on average, even if all have one sign. Larger sums
# are still right, but they round as floats do, and so depend on their order.
UNIT = np.float32(2**-21)
LOAD_UNIT = 2.0**-16
_SHIFT = np.float32(1.5 * 2**23)  # adding it and taking it off rounds to a whole number
_PLACES_AHEAD = 3


class Side(NamedTuple):
    """The word vectors or the context vectors, with what a run of steps needs for them.

    A row that waits has a place in its step, from 1. Place 0 spares the others a branch.
    """

    table: Floats
    rows: Numbers  # [block, slot]
    frozen: NDArray[np.bool_]  # [row], or empty
    rate: np.float32
    most_load: np.float32
    slot_weights: Numbers  # [slot]: the most that its pairs weigh together
    places: Numbers  # as `rows`
    ends: NDArray[np.intp]  # [step]: the first place that no row has
    waiting: Numbers  # [step, place]: the row
    weights: Numbers  # [step, place]: of all slots that have that row
    sums: Floats  # [thread and place]
    loads: NDArray[np.int64]  # [thread, place]: positive if the thread has a sum there


def side_of(
    table: Tensor,
    rows: Tensor,
    frozen: Tensor | None,
    slot_weights: list[int],
    rate: float,
    size: int,
    parts: int,
) -> Side:
    """For steps of `size` blocks, on `parts` threads."""
    # The kernel goes by addresses, so it would misread anything else.
    assert table.dtype == torch.float32 and table.is_contiguous() and rows.dtype == torch.int32
    places = size * rows.shape[1] // 2 + LANES  # the spare ones keep the threads' lines apart
    steps = -(-len(rows) // size)
    return Side(
        table.numpy(),
        rows.numpy().view(np.uint32),
        np.empty(0, np.bool_) if frozen is None else frozen.numpy(),
        np.float32(rate),
        np.float32(most_load(rate)),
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
    """Gives out the places of this part's steps."""
    tally = np.zeros(len(side.table), np.uint32)
    place_of = np.zeros(len(side.table), np.uint32)
    for step in range(part, len(side.waiting), parts):
        blocks = range(step * size, min((step + 1) * size, len(side.rows)))
        waiting = side.waiting[step]
        end = 1
        for row in side.rows[blocks.start : blocks.stop].reshape(-1):
            tally[row] += 1
            waiting[end] = row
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
    """Here and below, the fillers among the slots are left as they are."""
    rows = side.rows[block]
    out = out[len(out) - len(rows) :]
    for slot in range(len(rows)):
        out[slot] = address(side.table, rows[slot])


@leaf
def find_targets(side: Side, block: int, part: int, slots: Slots) -> None:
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
    """From the slots' loads. A row that waits is damped later, when its whole load is known."""
    places = side.places[block]
    fillers = len(slots.rows) - len(places)
    loads = slots.loads[0, fillers:]
    scales = slots.scales[0, fillers:]
    shifts = slots.shifts[0, fillers:]
    own_loads = side.loads[part]
    weights = side.weights[step]
    for slot in range(len(places)):
        # At least 1, which marks the place as written.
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
    """Ends a step, for this part's share of the rows that waited. It leaves their sums 0."""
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
    (parts, places) = side.loads.shape
    for column in range(0, side.sums.shape[1] + 1, LANES):
        prefetch_to_write(side.table, side.waiting[step, place], column)
    for other in range(parts):
        if side.loads[other, place]:
            for column in range(0, side.sums.shape[1], LANES):
                prefetch_to_write(side.sums, other * places + place, column)


@leaf
def move(table: Floats, row: int, scale: np.float32, sums: Floats, source: int) -> None:
    """table[row] += scale * sums[source], and then sums[source] = 0."""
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
    """As `skipgram.damped_rates`."""
    return side.rate * side.most_load / max(side.most_load, row_load)
