"""The kernel's row copies and matrix products, in tiles of four rows that stay in registers.

A product also prefetches the rows `ahead`, since a burst of prefetches would stall.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softdebias.jit.cache import jit
from softdebias.skipgram.kernel.simd import (
    LANES,
    PIECE,
    WIDEST,
    add_product,
    interleave,
    load,
    multiply,
    pieces,
    prefetch,
    repeat,
    store,
    sum_lanes,
    zeros,
)

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Rows = tuple[Floats, Integers]  # a table, and the numbers of some of its rows
TILE = 4

compiled = partial(jit, error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True)
# Wrappers for calls from Python take long to compile, and only the kernel calls these.
inner = partial(compiled, no_cpython_wrapper=True)
# These allocate nothing, so they need not count references to their arrays.
leaf = inner(_nrt=False, forceinline=True)


@compiled()
def aligned_rows(count: int, width: int) -> Floats:
    """Zeros, in rows that fill whole cache lines."""
    width = -(-width // LANES) * LANES
    memory = np.zeros(count * width + LANES, np.float32)
    start = -(np.intp(memory.ctypes.data) // 4) % LANES
    return memory[start : start + count * width].reshape(count, width)


@leaf
def gather(table: Floats, rows: Integers, out: Floats) -> None:
    end = table.shape[1] - LANES  # the last vector overlaps the one before
    for index in range(len(rows)):
        row = rows[index]
        for column in range(0, end, LANES):
            store(out, index, column, load(table, row, column, zeros(1)))
        store(out, index, end, load(table, row, end, zeros(1)))


@leaf
def squared_length(table: Floats, row: int, unseen: Floats) -> np.float32:
    """The last vector overlaps the one before. `unseen` is 1 in its other lanes, and else 0."""
    end = table.shape[1] - LANES
    one = zeros(1)
    last = load(table, row, end, one)
    squares = multiply(multiply(last, last), load(unseen, 0, 0, one))
    for column in range(0, end, LANES):
        vector = load(table, row, column, one)
        squares = add_product(squares, vector, vector)
    total: np.float32 = sum_lanes(squares)
    return total


@leaf
def lay_out_in_fours(rows: Floats, out: Floats) -> None:
    """out[k] has the dimensions 4k to 4k + 3 of the first row, then of the next, and so on."""
    for row in range(0, len(rows), TILE):
        for column in range(0, rows.shape[1], LANES):
            one = zeros(1)
            a = load(rows, row, column, one)
            b = load(rows, row + 1, column, one)
            c = load(rows, row + 2, column, one)
            d = load(rows, row + 3, column, one)
            a, b, c, d = interleave(a, b, c, d)
            store(out, column // 4, 4 * row, a)
            store(out, column // 4 + 1, 4 * row, b)
            store(out, column // 4 + 2, 4 * row, c)
            store(out, column // 4 + 3, 4 * row, d)


@leaf
def _tile_width(left: int) -> int:
    """In pieces. A tile of one would wait for its own sums, so the one before leaves it two."""
    return WIDEST - 1 if left == WIDEST + 1 else min(WIDEST, left)


@leaf
def _dot_tile(
    left: Rows, fours: Floats, column: int, out: Floats, ahead: Integers, zero: Any
) -> None:
    table, rows = left
    first = rows[0]
    second = rows[1]
    third = rows[2]
    fourth = rows[3]
    upcoming = ahead[0]
    a = b = c = d = zero
    for k in range(table.shape[1] // 4):
        prefetch(table, upcoming, 4 * k)
        if WIDEST == 4:  # a single tile then does all
            prefetch(table, ahead[1], 4 * k)
        right = load(fours, k, column, zero)
        a = add_product(a, repeat(table, first, 4 * k, 4), right)
        b = add_product(b, repeat(table, second, 4 * k, 4), right)
        c = add_product(c, repeat(table, third, 4 * k, 4), right)
        d = add_product(d, repeat(table, fourth, 4 * k, 4), right)
    store(out, 0, column, a)
    store(out, 1, column, b)
    store(out, 2, column, c)
    store(out, 3, column, d)


@leaf
def dot_products(
    left: Rows, fours: Floats, first: int, last: int, out: Floats, ahead: Rows
) -> None:
    """Of four rows with the rows `first` to `last` in `fours`, each in four parts."""
    piece = 4 * first // PIECE
    end = 4 * last // PIECE + 1
    upcoming = ahead[1]
    while piece < end:
        count = _tile_width(end - piece)
        column = piece * PIECE
        if count == 1:
            _dot_tile(left, fours, column, out, upcoming, pieces(1))
        elif count == 2:
            _dot_tile(left, fours, column, out, upcoming, pieces(2))
        elif count == 3:
            _dot_tile(left, fours, column, out, upcoming, pieces(3))
        else:
            _dot_tile(left, fours, column, out, upcoming, pieces(4))
        piece += count
        upcoming = upcoming[1:]


@leaf
def _sum_tile(
    left: Floats, terms: Integers, right: Rows, column: int, out: Floats, zero: Any
) -> None:
    table, rows = right
    a = b = c = d = zero
    for k in terms:
        vectors = load(table, rows[k], column, zero)
        a = add_product(a, repeat(left, 0, k, 1), vectors)
        b = add_product(b, repeat(left, 1, k, 1), vectors)
        c = add_product(c, repeat(left, 2, k, 1), vectors)
        d = add_product(d, repeat(left, 3, k, 1), vectors)
    store(out, 0, column, a)
    store(out, 1, column, b)
    store(out, 2, column, c)
    store(out, 3, column, d)


@leaf
def weighted_sums(left: Floats, terms: Integers, right: Rows, out: Floats, ahead: Rows) -> None:
    """Four rows: out = left[:, terms] @ right[terms]."""
    width = right[0].shape[1]
    start = 0
    while start < width:
        count = min(_tile_width(-((start - width) // PIECE)), width // PIECE)
        column = min(start, width - count * PIECE)  # the last tile overlaps the one before
        for row in ahead[1]:
            for offset in range(0, WIDEST * PIECE, LANES):
                prefetch(ahead[0], row, start + offset)
        if count == 1:
            _sum_tile(left, terms, right, column, out, pieces(1))
        elif count == 2:
            _sum_tile(left, terms, right, column, out, pieces(2))
        elif count == 3:
            _sum_tile(left, terms, right, column, out, pieces(3))
        else:
            _sum_tile(left, terms, right, column, out, pieces(4))
        start += count * PIECE
