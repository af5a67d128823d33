"""`penalty.shrink` on a CPU: one pass over the table, on all threads."""

import numba

from softdebias.geometry import Matrix
from softdebias.jit.cache import jit
from softdebias.skipgram.threads import numba_threads

_MIN_ROWS_A_THREAD = 2048


def shrink_rows(vectors: Matrix, basis: Matrix, shares: Matrix) -> None:
    with numba_threads(len(vectors) // _MIN_ROWS_A_THREAD) as parts:
        if parts == 1:
            _shrink(vectors, basis, shares)
        else:
            _shrink_in_parallel(vectors, basis, shares, parts)


@jit(fastmath={"reassoc", "contract"})
def _shrink(vectors: Matrix, basis: Matrix, shares: Matrix) -> None:
    for row in range(len(vectors)):
        for direction in range(len(basis)):  # they are orthogonal, so their order does not matter
            along = vectors.dtype.type(0)
            for k in range(vectors.shape[1]):
                along += vectors[row, k] * basis[direction, k]
            along *= shares[row]
            for k in range(vectors.shape[1]):
                vectors[row, k] -= along * basis[direction, k]


@jit(parallel=True)
def _shrink_in_parallel(vectors: Matrix, basis: Matrix, shares: Matrix, parts: int) -> None:
    size = -(-len(vectors) // parts)
    for part in numba.prange(parts):
        first = size * numba.intp(part)
        _shrink(vectors[first : first + size], basis, shares[first : first + size])
