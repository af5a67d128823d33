"""One block in the kernel: from its rows to scores, to pulls, and to its updates."""

from typing import Any, NamedTuple

import numpy as np

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES
from softdebias.skipgram.kernel.simd import (
    REGISTER,
    WIDEST,
    absolute,
    add_product,
    blanking,
    load,
    multiply,
    registers,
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
    """The arrays from which `_weigh` finds the weight of each pair in a block."""

    documents: Integers  # [block, context]: a pair counts only within one document
    band: Floats  # [context, centre]: the chance that the window reaches that far
    negative_share: np.float32  # a negative's weight for each unit of context weight
    classes: Integers  # [block, centre]; empty without conditional negatives
    ratios: Floats  # [word, class]: multiplies a negative's weight; empty if `classes` is


class Desk(NamedTuple):
    """One thread's working memory for a block.

    The output slots are fillers, then contexts, then negatives. Up to two fillers, whose pairs
    weigh nothing, make the contexts end where a tile does. The spans let the products skip pairs
    that lie outside the window.
    """

    centres: Slots
    outputs: Slots
    centre_spans: tuple[Spans, Spans]  # for each tile of centres: its contexts, and the negatives
    output_spans: Spans  # for each tile of outputs: the centres that it pairs with
    copies: Floats  # [centre, dim]: the outputs' updates need the centres from before theirs
    copy_rows: Addresses  # the address of each row of `copies`
    fours: Floats  # the copies, after `lay_out_in_fours`
    quarters: Floats  # [output, 4 * centre]: four partial sums of each score; 0 where skipped
    pull: Floats  # [output, centre]: first the scores, which the pulls then replace
    weights: Floats  # [output, centre]
    labels: Floats  # [output, centre]: 1 for a context, 0 for a negative
    filler: Floats  # a row of zeros, which the filler slots point to


def new_desk(dim: int, window: int) -> Desk:
    """Allocate one thread's buffers, and work out which slots each tile pairs with."""
    reach = 2 * window  # a centre c pairs with the contexts c to c + reach
    fillers = -reach % TILE
    negatives = fillers + CENTRES + reach  # the slot of the first negative
    width = negatives + SHARED_NEGATIVES
    filler = aligned_rows(1, dim)
    copies = aligned_rows(CENTRES, dim)
    labels = aligned_rows(width, CENTRES)
    labels[:negatives] = 1

    def slots(count: int) -> Slots:
        rows, ahead, targets = np.full((3, count), filler.ctypes.data, np.intp)
        return Slots(rows, ahead, targets, *aligned_rows(4, count)[:, None])

    centres = np.arange(0, CENTRES, TILE)[:, None]  # the first slot of each tile, as in `outputs`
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
    """Compute one block's updates, and add each to its table row or to this thread's sums.

    `locate` must have put the addresses of the block's rows on the desk.
    """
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
    """Write the dot product of each output with each centre into `desk.pull`.

    It also finds the rows' squared lengths, while the rows are in the L1 cache.
    """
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
    # The products above take four dimensions at a time, so add the last dim % 4 one by one. The
    # last row of `fours` is then only padding, and serves to hold one dimension of all centres.
    for k in range(dim - dim % 4, dim):
        for centre in range(CENTRES):
            desk.fours[-1, centre] = desk.copies[centre, k]
        for slot in range(len(desk.pull)):
            factor = repeat(desk.outputs.rows, slot, k, 1)
            column = load(desk.fours, len(desk.fours) - 1, 0, one)
            store(desk.pull, slot, 0, add_product(load(desk.pull, slot, 0, one), factor, column))


@leaf
def _weigh(weighting: Weighting, block: int, rows: Integers, out: Floats) -> None:
    """Write `SkipGram.pair_weights` of one block into `out`, as [output, centre]."""
    out = out[len(out) - len(rows) :]  # skip the fillers
    documents = weighting.documents[block]
    band = weighting.band
    contexts = len(weighting.band)
    own = documents[(contexts - CENTRES) // 2 :]
    share = weighting.negative_share
    store(out, contexts, 0, zeros(1))  # the first negative's row, which the others then copy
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
    """Approximate the logistic function, in a form that vectorises, as a call to exp does not."""
    # above / below is a Padé approximant of exp(s / 8). Squaring it three times gives exp(s).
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
    """Replace each score in `pull` by weight * (label - sigmoid(score)), as in `SkipGram.pull`."""
    for pair in range(pull.size):
        pull.flat[pair] = weights.flat[pair] * (labels.flat[pair] - sigmoid(pull.flat[pair]))


@leaf
def _find_loads(desk: Desk) -> None:
    """Find the load of each centre slot and output slot, as `skipgram.step.slot_loads` does."""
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
    """Compute all slots' updates, and add them to their targets.

    It takes a strip of columns at a time, so that the strip of every row stays in the L1 cache.
    """
    start = 0
    while start < dim:
        count = min(tile_width(-((start - dim) // REGISTER)), dim // REGISTER)
        column = min(start, dim - count * REGISTER)  # the last strip overlaps the one before
        unseen = blanking(start - column)
        if count == 1:  # the width is part of the type, so it must be a constant
            _update_strip(desk, column, unseen, registers(1))
        elif count == 2:
            _update_strip(desk, column, unseen, registers(2))
        elif count == 3:
            _update_strip(desk, column, unseen, registers(3))
        else:
            _update_strip(desk, column, unseen, registers(WIDEST))
        start += count * REGISTER


@leaf
def _update_strip(desk: Desk, column: int, unseen: Any, zero: Any) -> None:
    """Update one strip of columns.

    The centres come first, since their updates read the outputs from the table.
    """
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
