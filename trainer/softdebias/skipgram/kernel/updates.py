"""How the kernel's gradients reach the tables.

A row that occurs once in a step is updated at once, while it is in the cache. The others must wait
for the step's end, and each thread sums its own updates of them. It does so in integers, whose sum
is the same in any order, and so for any number of threads. Their loads are summed likewise.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from softdebias.skipgram.kernel.simd import (
    LANES,
    add_integers,
    add_product,
    from_integers,
    load,
    multiply,
    prefetch,
    prefetch_to_write,
    splat,
    store,
    to_integers,
    zeros,
)
from softdebias.skipgram.kernel.tiles import Floats, Integers, aligned_rows, inner, leaf

# A waiting row's integers hold the mean of its slots' gradients, which cannot grow with their
# number. The unit is this share of a centre's weight, so a vector's entries may reach 128.
UNIT = 2.0**-24
LOAD_UNIT = 2.0**-16


class Pace(NamedTuple):
    rate: float
    most_load: float
    centre_weight: float  # of all pairs of one centre


class Side(NamedTuple):
    """The word vectors or the context vectors, with what a run of steps needs for them."""

    table: Floats
    rows: Integers  # [block, slot]
    frozen: NDArray[np.bool_]  # [row], or empty
    rate: np.float32
    most_load: np.float32
    unit: np.float32
    places: Integers  # as `rows`: the row's number among those that wait in its step, or -1
    waiting: Integers  # [step, place]: their rows, and then -1
    counts: Integers  # [step, place]: how many slots have that row
    sums: Floats  # [thread, place], with integers for bits. The last place stays zero.
    loads: NDArray[np.int64]  # [thread, place]
    summed_in: Integers  # [thread, place]: the last step that wrote to it


def side_of(
    table: Tensor, rows: Tensor, frozen: Tensor | None, pace: Pace, size: int, parts: int
) -> Side:
    """For steps of `size` blocks, on `parts` threads."""
    # The sums are made outside numba, since numpy's zeros cost nothing until they are used.
    places = size * rows.shape[1] // 2 + 1
    steps = -(-len(rows) // size)
    return Side(
        table.numpy(),
        rows.numpy(),
        np.empty(0, np.bool_) if frozen is None else frozen.numpy(),
        np.float32(pace.rate),
        np.float32(pace.most_load),
        np.float32(pace.centre_weight * UNIT),
        np.empty(rows.shape, np.int32),
        np.empty((steps, places), np.int32),
        np.empty((steps, places), np.int32),
        aligned_rows.py_func(parts * places, table.shape[1]),
        np.zeros((parts, places), np.int64),
        np.full((parts, places), -1, np.int32),
    )


@inner()
def find_repeats(side: Side, size: int, part: int, parts: int) -> None:
    """Fills `places`, `waiting` and `counts` for this part's steps."""
    rows = side.rows.reshape(-1)
    places = side.places.reshape(-1)
    slots = size * side.rows.shape[1]
    first_slot = np.full(len(side.table), -1, np.int32)
    for step in range(part, len(side.waiting), parts):
        count = 0
        for slot in range(np.uintp(step * slots), np.uintp(min(len(rows), (step + 1) * slots))):
            row = np.uintp(rows[slot])  # unsigned indices need no check for negative ones
            if first_slot[row] < step * slots:
                first_slot[row] = slot
                places[slot] = -1
                continue
            first = np.uintp(first_slot[row])
            if places[first] < 0:
                places[first] = count
                side.waiting[step, count] = row
                side.counts[step, count] = 1
                count += 1
            places[slot] = places[first]
            side.counts[step, np.uintp(places[first])] += 1
        side.waiting[step, count] = -1


@inner(_nrt=False)
def claim_sums(side: Side, block: int, step: int, part: int) -> None:
    """Another core read them at the last step's end, and taking them back would stall `deliver`."""
    own = part * side.summed_in.shape[1]
    for place in side.places[block]:
        if place >= 0 and side.summed_in[part, place] != step:
            for column in range(0, side.sums.shape[1], LANES):
                prefetch_to_write(side.sums, own + place, column)


@inner(_nrt=False)
def deliver(
    side: Side, block: int, steps: Floats, loads: Floats, step: int, part: int, order: Integers
) -> None:
    """Takes a block's `steps`, which are minus its gradients. `order` is scratch space."""
    rows = side.rows[block]
    places = side.places[block]
    one = zeros(1)
    at_once = 0
    waits = len(rows)
    for slot in range(len(rows)):  # sorted first, since a branch on this cannot be predicted
        order[at_once] = order[waits - 1] = slot
        at_once = at_once + (places[slot] < 0)
        waits = waits - (places[slot] >= 0)
    for slot in order[:at_once]:
        scale = splat(_damped_rate(side, rows[slot], loads[0, slot]))
        _add_row(side.table, rows[slot], scale, steps, slot)
    summed_in = side.summed_in[part]
    own = part * side.summed_in.shape[1]
    for slot in order[at_once : len(rows)]:
        place = np.uintp(places[slot])
        scale = splat(np.float32(1) / (side.unit * np.float32(side.counts[step, place])))
        so_far = np.intp(place) if summed_in[place] == step else len(summed_in) - 1
        summed_in[place] = step
        side.loads[part, place] = side.loads[part, so_far] + np.int64(loads[0, slot] / LOAD_UNIT)
        for column in range(0, steps.shape[1], LANES):
            more = to_integers(multiply(scale, load(steps, slot, column, one)))
            total = add_integers(load(side.sums, own + so_far, column, one), more)
            store(side.sums, own + np.intp(place), column, total)


@inner()
def add_sums(side: Side, step: int, part: int) -> None:
    """Ends a step, for this part's share of the rows that waited."""
    (parts, places) = side.summed_in.shape
    waiting = side.waiting[step]
    one = zeros(1)
    total = aligned_rows(1, side.table.shape[1])
    sources = np.empty(parts + 1, np.intp)
    count = 0
    while waiting[count] >= 0:
        count += 1
    for place in range(count * part // parts, count * (part + 1) // parts):
        found = 0
        row_load = 0
        for other in range(parts):
            sources[found] = other * places + place
            wrote = side.summed_in[other, place] == step
            found += wrote
            row_load += wrote * side.loads[other, place]
        for column in range(0, total.shape[1], LANES):
            integers = one
            for source in sources[:found]:
                prefetch(side.sums, source + 3, column)
                integers = add_integers(integers, load(side.sums, source, column, one))
            prefetch(side.table, waiting[min(place + 3, count - 1)], column)
            store(total, 0, column, from_integers(integers))
        rate = _damped_rate(side, waiting[place], np.float32(row_load * LOAD_UNIT))
        scale = splat(rate * side.unit * np.float32(side.counts[step, place]))
        _add_row(side.table, waiting[place], scale, total, 0)


@leaf
def _damped_rate(side: Side, row: int, row_load: np.float32) -> np.float32:
    """As `skipgram.damped_rates`."""
    if len(side.frozen) and side.frozen[row]:
        return np.float32(0)
    return side.rate * (side.most_load / max(side.most_load, row_load))


@leaf
def _add_row(table: Floats, row: int, scale: Any, steps: Floats, source: int) -> None:
    """table[row] += scale * steps[source]"""
    end = table.shape[1] - LANES
    one = zeros(1)
    # The last vector overlaps the one before, so it is read before that is written.
    last = add_product(load(table, row, end, one), scale, load(steps, source, end, one))
    for column in range(0, end, LANES):
        step = load(steps, source, column, one)
        store(table, row, column, add_product(load(table, row, column, one), scale, step))
    store(table, row, end, last)
