"""The threads of one call. It shares no pool with the program that hosts it.

OpenMP's pool does not survive a fork, so PyTorch and scikit-learn get one thread, and ours start
afresh for each job.
"""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache, partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_count = ContextVar("threads", default=1)


def thread_count() -> int:
    """Return how many threads the current work may use."""
    return _count.get()


@contextmanager
def own_threads(count: int | None) -> Iterator[None]:
    """Let the work in this context use `count` threads, or by default all cores.

    BLAS gets one thread, so that its sums come out the same for any `count`.
    """
    # Imported here, so that the training loop can be imported with only torch and numpy.
    from softdebias.io.resources import available_cores

    before = _count.set(count or available_cores())
    try:
        with _one_blas_thread, _one_openmp_thread():
            yield
    finally:
        _count.reset(before)


class Crew(AbstractContextManager["Crew"]):
    """A group of jobs, each on a thread of its own.

    Leaving the context calls `stop`, which must end the jobs, and waits for them. An executor would
    not do: it refuses work once the program's main thread has returned.
    """

    def __init__(self, stop: Callable[[], None] = lambda: None) -> None:
        self._stop = stop
        self._busy: dict[Future[Any], threading.Thread] = {}

    def __exit__(self, *_: object) -> None:
        self._stop()
        for thread in filter(threading.Thread.is_alive, self._busy.values()):
            thread.join()

    def __len__(self) -> int:
        return len(self._busy)

    def start(self, work: Callable[[], Result], threads: int = 1) -> Future[Result]:
        """Start `work` on a new thread, where `thread_count()` gives `threads`."""
        future = Future[Result]()

        def serve() -> None:
            _count.set(threads)
            try:
                with _one_openmp_thread():
                    result = work()
            except BaseException as error:
                future.set_exception(error)
            else:
                future.set_result(result)

        self._busy[future] = threading.Thread(target=copy_context().run, args=(serve,))
        self._busy[future].start()
        return future

    def wait_for_one(self) -> Any:
        """Wait for any job to end, and return its result or raise its error."""
        done = wait(self._busy, return_when=FIRST_COMPLETED).done
        return self.wait_for(next(one for one in self._busy if one in done))

    def wait_for(self, future: Future[Result]) -> Result:
        """Wait for this job to end, and return its result or raise its error."""
        self._busy.pop(future).join()
        return future.result()


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], stop: Callable[[], None] = lambda: None
) -> list[Result]:
    """Run `work` on all items at once, each on its own thread, and return the results in order.

    Those threads start no others. `stop` must end the work. A single item runs on this thread.
    """
    return _in_a_crew(work, items, len(items), stop)


def shared_out(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Run `work` on any number of items with this call's threads, and return results in order."""
    return _in_a_crew(work, items, min(len(items), thread_count()), lambda: None)


def in_order(work: Callable[[Item], Result], items: Iterable[Item], most: int) -> Iterator[Result]:
    """Yield the results in order, with up to `most` items under way.

    An item is taken from `items` only when a thread is free for it.
    """
    width = min(most, thread_count())
    if width <= 1:
        yield from map(work, items)
        return
    with Crew() as crew:
        futures = deque[Future[Result]]()
        for item in items:
            futures.append(crew.start(partial(work, item), thread_count() // width))
            if len(futures) == width:
                yield crew.wait_for(futures.popleft())
        while futures:
            yield crew.wait_for(futures.popleft())


def _in_a_crew(
    work: Callable[[Item], Result], items: Sequence[Item], width: int, stop: Callable[[], None]
) -> list[Result]:
    """Run `work` on the items, `width` at a time, and return the results in order."""
    if width <= 1:
        return list(map(work, items))
    with Crew(stop) as crew:
        futures = []
        for item in items:
            if len(crew) == width:
                crew.wait_for_one()
            futures.append(crew.start(partial(work, item)))
        return [future.result() for future in futures]


def _libraries(kind: str) -> Any:
    """Return threadpoolctl's controller of the loaded "blas" or "openmp" libraries."""
    return _found_libraries(len(sys.modules)).select(user_api=kind)


@lru_cache(maxsize=1)
def _found_libraries(module_count: int) -> Any:
    """Search for the loaded libraries. That is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _one_openmp_thread() -> Iterator[None]:
    """Limit OpenMP to one thread. The limit holds only for the calling thread."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # torch's first call in a thread would undo the limit, so go first
    limit_mkl = _mkl_limiter(torch._C.__file__) if torch else None
    with _libraries("openmp").limit(limits=1):
        before = limit_mkl(1) if limit_mkl else 0
        try:
            yield
        finally:
            if limit_mkl:
                limit_mkl(before)


@lru_cache(maxsize=1)
def _mkl_limiter(torch_library: str) -> Callable[[int], int] | None:
    """Find the function that sets a thread's MKL threads, and returns their earlier number.

    torch has a copy of MKL built in, which has its own count and which threadpoolctl cannot see.
    """
    return getattr(ctypes.CDLL(torch_library), "MKL_Set_Num_Threads_Local", None)


class _BlasLimit:
    """A context that limits BLAS to one thread, and that overlapping calls can share.

    The limit holds for the whole process, so only the last call to leave lifts it. threadpoolctl
    reserves it for the thread that set it, until that thread leaves one of threadpoolctl's
    contexts.
    """

    def __init__(self) -> None:
        self._calls = 0
        self._limits: list[Any] = []
        self.renew_lock()

    def renew_lock(self) -> None:
        """Make a new lock. After a fork, the old one may be held by a thread that is gone."""
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock, _one_openmp_thread():
            self._calls += 1
            if any(one["num_threads"] > 1 for one in _libraries("blas").info()):
                self._limits.append(_libraries("blas").limit(limits=1))

    def __exit__(self, *_: object) -> None:
        with self._lock, _one_openmp_thread():
            self._calls -= 1
            while self._limits and not self._calls:
                self._limits.pop().restore_original_limits()


_one_blas_thread = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_one_blas_thread.renew_lock)
