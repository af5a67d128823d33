"""Setting text aside for the held-out loss."""

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.tokens import BOUNDARY, Tokens

SPAN = 64
MAX_TOKENS = 100_000


def take_held_out(tokens: Tokens, counts: NDArray[np.int64], share: float) -> Tokens:
    """Cut evenly spaced spans out of `tokens` and `counts`, in place, and return them.

    A span stays if taking it would leave a word with under half of its occurrences, so that
    every exported vector is a trained one.
    """
    span_count = int(min(share * len(tokens), MAX_TOKENS)) // SPAN
    spare = counts // 2
    tokens = np.asarray(tokens)  # slices of a memmap are slow to make
    taken = [np.zeros(0, dtype=np.int32)]
    for index in range(span_count):
        start = (2 * index + 1) * len(tokens) // (2 * span_count)
        span = tokens[start : start + SPAN]
        rows, occurrences = np.unique(span[span != BOUNDARY], return_counts=True)
        if (occurrences <= spare[rows]).all():
            spare[rows] -= occurrences
            counts[rows] -= occurrences
            taken.append(np.append(span, np.int32(BOUNDARY)))
            span[:] = BOUNDARY
    return np.concatenate(taken)
