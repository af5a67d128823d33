"""Ctrl-C and SIGTERM end the process from their handler.

An exception raised there would surface in whatever code was running. numba's callbacks drop it, so
the run goes on, and torch's import aborts on it. Unwinding is not needed: every file that a resume
reads is committed atomically.
"""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import NoReturn

from softdebias.io.scratch import remove_all_scratch

_STDERR = 2
_PATIENCE_SECONDS = 1


@contextmanager
def exiting_on_stop(message: str) -> Iterator[None]:
    """Make Ctrl-C and SIGTERM remove the scratch files, print `message` and exit at once."""
    one_thread = threading.RLock()

    def stop(number: int, _frame: object = None) -> NoReturn:
        one_thread.acquire()
        try:
            remove_all_scratch()
            # The signal may have come during a write to sys.stderr, which cannot be re-entered.
            os.write(_STDERR, f"\n{message}\n".encode())
        finally:
            os._exit(128 + number)

    previous = {
        number: signal.signal(number, stop)
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) != signal.SIG_IGN  # as in a script's background job
    }
    try:
        with _standing_in(stop, previous):
            yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def _standing_in(stop: Callable[[int], NoReturn], numbers: Container[int]) -> Iterator[None]:
    """Call `stop` from another thread if the main thread does not handle a signal in time.

    Python runs no handler while the main thread is in native code, as when it waits for another
    process. The main thread gets the first turn, since it may otherwise write scratch files while
    they are being removed.
    """
    reader, writer = socket.socketpair()

    def watch() -> None:
        with reader:
            while received := reader.recv(1):
                if received[0] in numbers:
                    time.sleep(_PATIENCE_SECONDS)
                    stop(received[0])

    with writer:
        writer.setblocking(False)
        threading.Thread(target=watch, daemon=True).start()
        previous = signal.set_wakeup_fd(writer.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)
