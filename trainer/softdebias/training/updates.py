"""How the kernel's gradients reach the tables.

A row that occurs once in a step is updated at once, while it is in the cache. The others must wait
for the step's end, and each thread sums its own updates of them. It does so in integers, whose sum
is the same in any order, and so for any number of threads.
"""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from softdebias.training.simd import (
    LANES,
    add_integers,
    add_product,
    from_integers,
    load,
    prefetch,
    repeat,
    store,
    to_integers,
    zeros,
)
from softdebias.training.tiles import Floats, Integers, aligned_rows, inner, leaf

# The integers' unit, as a share of the learning rate. A row's gradient may then sum to 8,192.
UNIT = 2.0**-18


class Side(NamedTuple):
    """The word vectors or the context vectors, with what a run of steps needs for them."""

    table: Floats
    rows: Integers  # [block, slot]
    damping: Floats  # [row, 1]
    rate: Floats  # [1, 3]: the learning rate, 1 / UNIT, and the learning rate times UNIT
    places: Integers  # as `rows`: the row's number among those that wait in its step, or -1
    waiting: Integers  # [step, place]: their rows, and then -1
    sums: Floats  # [thread, place], with integers for bits. The last place stays zero.
    summed_in: Integers  # [thread, place]: the last step that wrote to it


def side_of(
    table: Tensor, rows: Tensor, damping: Tensor, rate: float, size: int, parts: int
) -> Side:
    """For steps of `size` blocks, on `parts` threads."""
    # The sums are made outside numba, since numpy's zeros cost nothing until they are used.
    places = size * rows.shape[1] // 2 + 1
    return Side(
        table.numpy(),
        rows.numpy(),
        damping.numpy()[:, None].copy(),
        np.array([[rate, 1 / UNIT, rate * UNIT]], np.float32),
        np.empty(rows.shape, np.int32),
        np.empty((-(-len(rows) // size), places), np.int32),
        aligned_rows.py_func(parts * places, table.shape[1]),
        np.full((parts, places), -1, np.int32),
    )


@inner()
def find_repeats(side: Side, size: int, part: int, parts: int) -> None:
    """Fills `places` and `waiting` for this part's steps."""
    rows, places = side.rows.reshape(-1), side.places.reshape(-1)
    slots, first_slot = size * side.rows.shape[1], np.full(len(side.table), -1, np.int32)
    for step in range(part, len(side.waiting), parts):
        count = 0
        for slot in range(np.uintp(step * slots), np.uintp(min(len(rows), (step + 1) * slots))):
            row = np.uintp(rows[slot])  # unsigned indices need no check for negative ones
            if first_slot[row] < step * slots:
                first_slot[row], places[slot] = slot, -1
                continue
            first = np.uintp(first_slot[row])
            if places[first] < 0:
                places[first], side.waiting[step, count] = count, row
                count += 1
            places[slot] = places[first]
        side.waiting[step, count] = -1


@inner(_nrt=False)
def deliver(side: Side, block: int, steps: Floats, step: int, part: int, order: Integers) -> None:
    """Takes a block's `steps`, which are minus its gradients. `order` is scratch space."""
    rows, places, one = side.rows[block], side.places[block], zeros(1)
    at_once, waits = 0, len(rows)
    for slot in range(len(rows)):  # sorted first, since a branch on this cannot be predicted
        order[at_once] = order[waits - 1] = slot
        at_once, waits = at_once + (places[slot] < 0), waits - (places[slot] >= 0)
    for slot in order[:at_once]:
        scale = add_product(one, repeat(side.rate, 0, 0, 1), repeat(side.damping, rows[slot], 0, 1))
        _add_row(side.table, rows[slot], scale, steps, slot)
    summed_in, own = side.summed_in[part], part * side.summed_in.shape[1]
    for slot in order[at_once : len(rows)]:
        scale = add_product(one, repeat(side.rate, 0, 1, 1), repeat(side.damping, rows[slot], 0, 1))
        place = places[slot]
        so_far = own + (place if summed_in[place] == step else len(summed_in) - 1)
        summed_in[place] = step
        for column in range(0, steps.shape[1], LANES):
            more = to_integers(add_product(one, scale, load(steps, slot, column, one)))
            total = add_integers(load(side.sums, so_far, column, one), more)
            store(side.sums, own + place, column, total)


@inner()
def add_sums(side: Side, step: int, part: int) -> None:
    """Ends a step, for this part's share of the rows that waited."""
    (parts, places), waiting, one = side.summed_in.shape, side.waiting[step], zeros(1)
    total, sources, count = aligned_rows(1, side.table.shape[1]), np.empty(parts + 1, np.intp), 0
    while waiting[count] >= 0:
        count += 1
    for place in range(count * part // parts, count * (part + 1) // parts):
        found = 0
        for other in range(parts):
            sources[found] = other * places + place
            found += side.summed_in[other, place] == step
        for column in range(0, total.shape[1], LANES):
            integers = one
            for source in sources[:found]:
                prefetch(side.sums, source + 3, column)
                integers = add_integers(integers, load(side.sums, source, column, one))
            prefetch(side.table, waiting[min(place + 3, count - 1)], column)
            store(total, 0, column, from_integers(integers))
        _add_row(side.table, waiting[place], repeat(side.rate, 0, 2, 1), total, 0)


@leaf
def _add_row(table: Floats, row: int, scale: Any, steps: Floats, source: int) -> None:
    """table[row] += scale * steps[source]"""
    end, one = table.shape[1] - LANES, zeros(1)
    # The last vector overlaps the one before, so it is read before that is written.
    last = add_product(load(table, row, end, one), scale, load(steps, source, end, one))
    for column in range(0, end, LANES):
        step = load(steps, source, column, one)
        store(table, row, column, add_product(load(table, row, column, one), scale, step))
    store(table, row, end, last)
