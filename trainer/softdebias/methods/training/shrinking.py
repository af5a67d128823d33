"""`penalty.shrink` on a CPU: one pass over the table, on all threads."""

import numpy as np

from softdebias.geometry import Matrix
from softdebias.jit.cache import jit
from softdebias.threads import side_by_side, thread_count

_MIN_ROWS_A_THREAD = 16_384


def shrink_rows(vectors: Matrix, basis: Matrix, shares: Matrix) -> None:
    """Subtract from each row, in place, its share of its component in the orthonormal `basis`."""
    parts = max(1, min(thread_count(), len(vectors) // _MIN_ROWS_A_THREAD))
    chunks = list(zip(np.array_split(vectors, parts), np.array_split(shares, parts), strict=True))
    side_by_side(lambda chunk: _shrink(chunk[0], basis, chunk[1]), chunks)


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
