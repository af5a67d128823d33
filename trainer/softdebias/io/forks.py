"""Running Python-bound work on other cores, in forked copies of the command's own process.

Only the command allows this. A program that calls us may have threads that a fork would break.
"""

import ctypes
import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SIGNAL_AT_PARENTS_DEATH = 1  # Linux's PR_SET_PDEATHSIG
_is_allowed = False


def allow_forks() -> None:
    """Let this process fork. Only on Linux is that safe once numerical libraries are loaded."""
    global _is_allowed
    _is_allowed = sys.platform == "linux"


def can_fork() -> bool:
    """Return whether `forked` will try to start a child."""
    return _is_allowed


def forked(work: Callable[[], Result]) -> Callable[[], Result | None]:
    """Start `work` in a child, and return a function that waits for its result.

    The result is None if the work failed, warned or could not be forked. Nothing is printed. The
    caller then does the work itself, and so meets any error or warning in the usual way.
    """
    if not _is_allowed:
        return lambda: None
    reader, writer = os.pipe()
    parent = os.getpid()
    child = None
    # Python would forget a signal that reached the child before it was ready.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    # The only other thread waits for a signal, and holds no lock.
    with suppress(OSError), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        _serve(work, writer, parent, mask)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    os.close(writer)

    def result() -> Any:
        with os.fdopen(reader, "rb") as pipe:
            content = pipe.read()
        if child:
            with suppress(ChildProcessError):  # the command's launcher ignores SIGCHLD
                os.waitpid(child, 0)
        with suppress(EOFError, pickle.UnpicklingError):
            return pickle.loads(content)

    return result


def in_forks(work: Callable[[Item], Result], items: Sequence[Item], width: int) -> list[Result]:
    """Return the results of `work` in order, with the items dealt to `width` processes."""
    width = max(1, min(width, len(items)))

    def share(number: int) -> list[Result]:
        return list(map(work, items[number::width]))

    waiting = [forked(partial(share, number)) for number in range(1, width)]
    shares = [share(0), *(wait() or share(number) for number, wait in enumerate(waiting, 1))]
    return [shares[index % width][index // width] for index in range(len(items))]


def _serve(work: Callable[[], object], writer: int, parent: int, mask: Iterable[int]) -> None:
    """Do the work as a child, and exit. It keeps the signal handlers, but not the output."""
    try:
        signal.set_wakeup_fd(-1)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard in range(3):
            os.dup2(nowhere, standard)
        # However the command ends, its child must not go on, nor hold the lock of the run's folder.
        ctypes.CDLL(None).prctl(_SIGNAL_AT_PARENTS_DEATH, signal.SIGTERM)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if os.getppid() != parent:
            return
        with warnings.catch_warnings(record=True) as warned:
            result = work()
        if not warned:
            with os.fdopen(writer, "wb") as pipe:
                pickle.dump(result, pipe)
    finally:
        os._exit(0)
