"""Spreading one training's work over the threads that PyTorch is set to use."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], stop: Callable[[], None] = lambda: None
) -> list[Result]:
    """Each item on a thread of its own, which then starts no others. `stop` must end the work."""
    if len(items) == 1:
        return [work(items[0])]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(
            len(items), initializer=torch.set_num_threads, initargs=(1,)
        ) as pool:
            try:
                return list(pool.map(work, items))
            finally:
                stop()
    finally:
        torch.set_num_threads(threads)


@contextmanager
def numba_threads(most: int) -> Iterator[int]:
    """How many a parallel loop gets. With 1, run a plain loop: not all of numba's pools nest."""
    import numba

    threads = torch.get_num_threads()
    if (count := min(threads, numba.config.NUMBA_NUM_THREADS, most)) <= 1:
        yield 1
        return
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    try:
        yield count
    finally:
        numba.set_num_threads(before)
        torch.set_num_threads(threads)  # numba's first launch resets OpenMP's count
