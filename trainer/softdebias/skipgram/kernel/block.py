"""One block in the kernel: from its rows to scores, to pulls, and to its updates."""

from typing import Any, NamedTuple

import numpy as np

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES
from softdebias.skipgram.kernel.simd import (
    PIECE,
    WIDEST,
    absolute,
    add_product,
    blanking,
    load,
    multiply,
    pieces,
    repeat,
    store,
    sum_fours,
    sum_lanes,
    zeros,
)
from softdebias.skipgram.kernel.tiles import (
    TILE,
    Addresses,
    Floats,
    Integers,
    Slots,
    Spans,
    add_weighted_sums,
    aligned_rows,
    dot_products,
    find_squares,
    gather,
    lay_out_in_fours,
    leaf,
    tile_width,
)
from softdebias.skipgram.kernel.updates import Side, find_scales, find_targets


class Weighting(NamedTuple):
    documents: Integers
    band: Floats  # [context, centre]
    negative_share: np.float32
    classes: Integers  # as in `Blocks`, or with no rows, as is the next
    ratios: Floats


class Desk(NamedTuple):
    """One thread's working memory.

    The outputs' slots are | fillers | contexts | negatives |. Up to two fillers, which weigh
    nothing, make the contexts end where a tile does.
    """

    centres: Slots
    outputs: Slots
    centre_spans: tuple[Spans, Spans]  # among the outputs: contexts, and negatives
    output_spans: Spans  # among the centres
    copies: Floats  # of the centres, which change before the outputs do
    copy_rows: Addresses
    fours: Floats  # the copies, after `lay_out_in_fours`
    quarters: Floats  # four of them add up to a score. Those outside the spans stay 0.
    pull: Floats  # [output, centre], as are the next two
    weights: Floats
    labels: Floats
    filler: Floats  # a row of zeros


def new_desk(dim: int, window: int) -> Desk:
    reach = 2 * window  # a centre c pairs with the contexts c to c + reach
    fillers = -reach % TILE
    negatives = fillers + CENTRES + reach  # the first of them
    width = negatives + SHARED_NEGATIVES
    filler = aligned_rows(1, dim)
    copies = aligned_rows(CENTRES, dim)
    labels = aligned_rows(width, CENTRES)
    labels[:negatives] = 1

    def slots(count: int) -> Slots:
        rows, ahead, targets = np.full((3, count), filler.ctypes.data, np.intp)
        return Slots(rows, ahead, targets, *aligned_rows(4, count)[:, None])

    centres = np.arange(0, CENTRES, TILE)[:, None]  # the first of each tile, as are the next
    outputs = np.arange(0, width, TILE)[:, None]
    of_contexts = (outputs - fillers + [-reach, TILE]).clip(0, CENTRES)
    return Desk(
        slots(CENTRES),
        slots(width),
        (
            centres + np.array([fillers, fillers + TILE + reach]),
            np.tile([negatives, width], (len(centres), 1)),
        ),
        np.where(outputs < negatives, of_contexts, [0, CENTRES]),
        copies,
        copies.ctypes.data + copies.strides[0] * np.arange(CENTRES),
        aligned_rows(copies.shape[1] // 4, 4 * CENTRES),
        aligned_rows(width, 4 * CENTRES),
        aligned_rows(width, CENTRES),
        aligned_rows(width, CENTRES),
        labels,
        filler,
    )


@leaf
def descend_block(
    inputs: Side, outputs: Side, weighting: Weighting, desk: Desk, block: int, step: int, part: int
) -> None:
    dim = inputs.table.shape[1]
    find_targets(inputs, block, part, desk.centres)
    find_targets(outputs, block, part, desk.outputs)
    _find_scores(desk, dim)
    _weigh(weighting, block, outputs.rows[block], desk.weights)
    _find_pulls(desk.pull, desk.weights, desk.labels)
    _find_loads(desk)
    find_scales(inputs, block, step, part, desk.centres)
    find_scales(outputs, block, step, part, desk.outputs)
    _update(desk, dim)


@leaf
def _find_scores(desk: Desk, dim: int) -> None:
    """Into `pull`. It also finds the rows' squares, while they are in the first cache."""
    gather(desk.centres.rows, dim, desk.copies)
    for first in range(0, CENTRES, TILE):
        find_squares(desk.centres, first, dim)
    lay_out_in_fours(desk.copies, desk.fours)
    for tile in range(len(desk.output_spans)):
        low = desk.output_spans[tile, 0]
        high = desk.output_spans[tile, 1]
        dot_products(desk.outputs, TILE * tile, desk.fours[: dim // 4], low, high, desk.quarters)
        find_squares(desk.outputs, TILE * tile, dim)
    one = zeros(1)
    for slot in range(len(desk.pull)):
        store(desk.pull, slot, 0, sum_fours(load(desk.quarters, slot, 0, zeros(4))))
    for k in range(dim - dim % 4, dim):  # what the fours leave, by way of their spare row
        for centre in range(CENTRES):
            desk.fours[-1, centre] = desk.copies[centre, k]
        for slot in range(len(desk.pull)):
            factor = repeat(desk.outputs.rows, slot, k, 1)
            column = load(desk.fours, len(desk.fours) - 1, 0, one)
            store(desk.pull, slot, 0, add_product(load(desk.pull, slot, 0, one), factor, column))


@leaf
def _weigh(weighting: Weighting, block: int, rows: Integers, out: Floats) -> None:
    """`SkipGram.pair_weights` of one block, as [output, centre]."""
    out = out[len(out) - len(rows) :]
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


@leaf
def sigmoid(score: np.float32) -> np.float32:
    # exp(s / 8) is nearly above / below, by Padé. Unlike a call to exp, that vectorises.
    s = min(max(score, np.float32(-16)), np.float32(16))
    square = s * s
    even = np.float32(1) + square * np.float32(1 / (10 * 8**2))
    odd = s * (np.float32(1 / (2 * 8)) + square * np.float32(1 / (120 * 8**3)))
    above = even + odd
    below = even - odd
    for _ in range(3):
        above *= above
        below *= below
    return above / (above + below)


@leaf
def _find_pulls(pull: Floats, weights: Floats, labels: Floats) -> None:
    """In place, as in `SkipGram.pull`."""
    for pair in range(pull.size):
        pull.flat[pair] = weights.flat[pair] * (labels.flat[pair] - sigmoid(pull.flat[pair]))


@leaf
def _find_loads(desk: Desk) -> None:
    """`skipgram.slot_loads` of one block."""
    one = zeros(1)
    centre_squares = load(desk.centres.squares, 0, 0, one)
    centre_loads = one
    for slot in range(len(desk.pull)):
        sizes = absolute(load(desk.pull, slot, 0, one))
        centre_loads = add_product(centre_loads, repeat(desk.outputs.squares, 0, slot, 1), sizes)
        desk.outputs.loads[0, slot] = sum_lanes(multiply(sizes, centre_squares))
    store(desk.centres.loads, 0, 0, centre_loads)


@leaf
def _update(desk: Desk, dim: int) -> None:
    """A strip of columns at a time, so that all of its rows stay in the first cache."""
    start = 0
    while start < dim:
        count = min(tile_width(-((start - dim) // PIECE)), dim // PIECE)
        column = min(start, dim - count * PIECE)  # the last strip overlaps the one before
        unseen = blanking(start - column)
        if count == 1:
            _update_strip(desk, column, unseen, pieces(1))
        elif count == 2:
            _update_strip(desk, column, unseen, pieces(2))
        elif count == 3:
            _update_strip(desk, column, unseen, pieces(3))
        else:
            _update_strip(desk, column, unseen, pieces(WIDEST))
        start += count * PIECE


@leaf
def _update_strip(desk: Desk, column: int, unseen: Any, zero: Any) -> None:
    """The centres' steps read the outputs in their table, so they come first."""
    add_weighted_sums(
        desk.centres,
        (desk.pull, 1, CENTRES),
        desk.centre_spans,
        desk.outputs.rows,
        column,
        unseen,
        zero,
    )
    add_weighted_sums(
        desk.outputs,
        (desk.pull, CENTRES, 1),
        (desk.output_spans,),
        desk.copy_rows,
        column,
        unseen,
        zero,
    )
