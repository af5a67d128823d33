"""The threads of one call. It shares no pool with the program that hosts it.

OpenMP's pool does not survive a fork, so PyTorch and scikit-learn get one thread, and ours start
afresh for each piece of work.
"""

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
    return _count.get()


@contextmanager
def own_threads(count: int | None) -> Iterator[None]:
    """By default, all cores. BLAS gets one, so that its sums come out the same for any `count`."""
    from softdebias.io.resources import available_cores  # training on a GPU needs only torch

    before = _count.set(count or available_cores())
    try:
        with _one_blas_thread, _one_openmp_thread():
            yield
    finally:
        _count.reset(before)


class Crew(AbstractContextManager["Crew"]):
    """Work on threads of its own. Leaving calls `stop`, which must end the work, and waits for it.

    An executor would refuse work once the program's main thread has returned.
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
        """The work may use this many `threads`."""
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
        """The result of a work that has ended, or its error."""
        done = wait(self._busy, return_when=FIRST_COMPLETED).done
        return self.wait_for(next(one for one in self._busy if one in done))

    def wait_for(self, future: Future[Result]) -> Result:
        self._busy.pop(future).join()
        return future.result()


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], stop: Callable[[], None] = lambda: None
) -> list[Result]:
    """Each item on a thread of its own, which then starts no others. `stop` must end the work."""
    return _in_a_crew(work, items, len(items), stop)


def shared_out(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Any number of items, on this call's threads."""
    return _in_a_crew(work, items, min(len(items), thread_count()), lambda: None)


def in_order(work: Callable[[Item], Result], items: Iterable[Item], most: int) -> Iterator[Result]:
    """The results, with up to `most` items under way. No item is taken before its turn."""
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
    return _found_libraries(len(sys.modules)).select(user_api=kind)


@lru_cache(maxsize=1)
def _found_libraries(module_count: int) -> Any:
    """The search is slow, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _one_openmp_thread() -> AbstractContextManager[object]:
    """Each thread has this setting for itself."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # its first use in a thread would undo the limit
    limit: AbstractContextManager[object] = _libraries("openmp").limit(limits=1)
    return limit


class _BlasLimit:
    """This setting is the whole process's, so the last of overlapping calls gives it back.

    threadpoolctl reserves it for the thread that set it, until that thread leaves some `with`.
    """

    def __init__(self) -> None:
        self._calls = 0
        self._limits: list[Any] = []
        self.renew_lock()

    def renew_lock(self) -> None:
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
