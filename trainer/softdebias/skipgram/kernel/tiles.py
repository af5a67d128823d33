"""The kernel's row copies and matrix products, in tiles of four rows that stay in registers.

A row's last vector overlaps the one before, so that the dimension need not be a multiple of 16. A
mask named `unseen` blanks the overlap, which would otherwise count twice. The products also
prefetch what comes next, a little at a time, since a burst would stall.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softdebias.jit.cache import jit
from softdebias.skipgram.kernel.simd import (
    LANES,
    REGISTER,
    WIDEST,
    add_product,
    add_rounded,
    blanking,
    interleave,
    load,
    multiply,
    prefetch,
    prefetch_to_write,
    registers,
    repeat,
    store,
    sum_lanes,
    zeros,
)

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]
Addresses = NDArray[np.intp]  # the addresses of rows, which may lie in different arrays
Factors = tuple[Floats, int, int]  # a matrix, and its strides to the next slot and to the next term
Spans = NDArray[np.intp]  # [tile, (first, end)]: a range of terms, outside which factors are 0
TILE = 4
_STRIP = WIDEST * REGISTER

compiled = partial(jit, error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True)
# For functions that only compiled code calls. A wrapper for Python takes long to compile.
inner = partial(compiled, no_cpython_wrapper=True)
# For inlined functions that allocate nothing, and so need not count references to their arrays.
leaf = inner(_nrt=False, forceinline=True)


class Slots(NamedTuple):
    """The working values of a block's centres, or of its outputs, with an entry for each slot."""

    rows: Addresses  # the slot's row in its table
    ahead: Addresses  # the rows of the thread's next block, to prefetch
    targets: Addresses  # where the slot's update is added
    scales: Floats  # [1, slot]: multiplies the update
    shifts: Floats  # [1, slot]: rounds the scaled update, as in `add_rounded`
    squares: Floats  # [1, slot]: the row's squared length
    loads: Floats  # [1, slot]


def aligned_rows(count: int, width: int) -> Floats:
    """Return a matrix of zeros, whose rows are padded and aligned to fill whole cache lines."""
    width = -(-width // LANES) * LANES
    memory = np.zeros(count * width + LANES, np.float32)
    start = -(memory.ctypes.data // 4) % LANES
    return memory[start : start + count * width].reshape(count, width)


@leaf
def gather(rows: Addresses, dim: int, out: Floats) -> None:
    """Copy the rows at these addresses into `out`."""
    end = dim - LANES
    for row in range(len(rows)):
        for column in range(0, end, LANES):
            store(out, row, column, load(rows, row, column, zeros(1)))
        store(out, row, end, load(rows, row, end, zeros(1)))


@leaf
def find_squares(slots: Slots, first: int, dim: int) -> None:
    """Write the squared lengths of the four slots from `first` on into `slots.squares`."""
    rows = slots.rows
    end = dim - LANES
    one = zeros(1)
    unseen = blanking(-dim % LANES)
    a = _add_square(one, multiply(unseen, load(rows, first, end, one)))
    b = _add_square(one, multiply(unseen, load(rows, first + 1, end, one)))
    c = _add_square(one, multiply(unseen, load(rows, first + 2, end, one)))
    d = _add_square(one, multiply(unseen, load(rows, first + 3, end, one)))
    for column in range(0, end, LANES):
        a = _add_square(a, load(rows, first, column, one))
        b = _add_square(b, load(rows, first + 1, column, one))
        c = _add_square(c, load(rows, first + 2, column, one))
        d = _add_square(d, load(rows, first + 3, column, one))
    slots.squares[0, first] = sum_lanes(a)
    slots.squares[0, first + 1] = sum_lanes(b)
    slots.squares[0, first + 2] = sum_lanes(c)
    slots.squares[0, first + 3] = sum_lanes(d)


@leaf
def _add_square(total: Any, vector: Any) -> Any:
    """Return total + vector * vector, lane by lane."""
    return add_product(total, vector, vector)


@leaf
def lay_out_in_fours(rows: Floats, out: Floats) -> None:
    """Transpose `rows` into `out` in groups of four dimensions, as `dot_products` needs them.

    out[k] has the dimensions 4k to 4k + 3 of the first row, then of the next, and so on.
    """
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
def tile_width(left: int) -> int:
    """Return how many registers wide the next tile is, when `left` registers remain.

    A tile one register wide is slow: it has too few independent sums, so each multiply-add waits
    for the one before. Where a full tile would leave one register, a narrower tile leaves two.
    """
    return WIDEST - 1 if left == WIDEST + 1 else min(WIDEST, left)


@leaf
def dot_products(slots: Slots, first: int, fours: Floats, low: int, high: int, out: Floats) -> None:
    """Multiply the four slots from `first` on with the centres `low` to `high` - 1 in `fours`.

    Each dot product goes to `out` as four partial sums, which `sum_fours` adds up.
    """
    register = 4 * low // REGISTER
    end = -(-4 * high // REGISTER)
    while register < end:
        count = tile_width(end - register)
        column = register * REGISTER
        if count == 1:
            _dot_tile(slots, first, fours, column, out, registers(1))
        elif count == 2:
            _dot_tile(slots, first, fours, column, out, registers(2))
        elif count == 3:
            _dot_tile(slots, first, fours, column, out, registers(3))
        else:
            _dot_tile(slots, first, fours, column, out, registers(WIDEST))
        register += count


@leaf
def _dot_tile(slots: Slots, first: int, fours: Floats, column: int, out: Floats, zero: Any) -> None:
    """Compute one tile of `dot_products`: four slots, by as many columns as `zero` has lanes."""
    rows = slots.rows
    a = b = c = d = zero
    for k in range(len(fours)):
        right = load(fours, k, column, zero)
        a = add_product(a, repeat(rows, first, 4 * k, 4), right)
        b = add_product(b, repeat(rows, first + 1, 4 * k, 4), right)
        c = add_product(c, repeat(rows, first + 2, 4 * k, 4), right)
        d = add_product(d, repeat(rows, first + 3, 4 * k, 4), right)
    store(out, first, column, a)
    store(out, first + 1, column, b)
    store(out, first + 2, column, c)
    store(out, first + 3, column, d)


@leaf
def add_weighted_sums(
    slots: Slots,
    factors: Factors,
    spans: tuple[Spans, ...],
    terms: Addresses,
    column: int,
    unseen: Any,
    zero: Any,
) -> None:
    """Add factors @ terms to the slots' targets, in a strip of columns as wide as `zero`.

    `factors` is [slot, term], and `terms` has the addresses of the rows to be weighted. Each tile
    takes only the terms in its spans.
    """
    numbers, down, across = factors
    for tile in range(len(spans[0])):
        first = TILE * tile
        for slot in range(TILE):
            for offset in range(REGISTER, REGISTER + _STRIP, LANES):
                prefetch_to_write(slots.targets, first + slot, column + _STRIP + offset)
        a = b = c = d = zero
        for span in spans:
            for term in range(span[tile, 0], span[tile, 1]):
                vectors = load(terms, term, column, zero)
                at = first * down + term * across
                a = add_product(a, repeat(numbers, 0, at, 1), vectors)
                b = add_product(b, repeat(numbers, 0, at + down, 1), vectors)
                c = add_product(c, repeat(numbers, 0, at + 2 * down, 1), vectors)
                d = add_product(d, repeat(numbers, 0, at + 3 * down, 1), vectors)
        _deliver(slots, first, column, unseen, a)
        _deliver(slots, first + 1, column, unseen, b)
        _deliver(slots, first + 2, column, unseen, c)
        _deliver(slots, first + 3, column, unseen, d)


@leaf
def _deliver(slots: Slots, slot: int, column: int, unseen: Any, step: Any) -> None:
    """Scale and round one strip of a slot's update, and add it to the slot's target."""
    for offset in range(0, _STRIP, LANES):
        prefetch(slots.ahead, slot, column + offset)
    scale = repeat(slots.scales, 0, slot, 1)
    shift = repeat(slots.shifts, 0, slot, 1)
    so_far = load(slots.targets, slot, column, step)
    store(slots.targets, slot, column, add_rounded(so_far, scale, step, shift, unseen))
