"""Ctrl-C and SIGTERM end the process from their handler.

An exception raised there would surface in whatever code was running. numba's callbacks drop it, so
the run goes on, and torch's import aborts on it. Unwinding is not needed: every file that a resume
reads is committed atomically.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from softdebias.scratch import remove_all_scratch

_STDERR = 2


@contextmanager
def exiting_on_stop(message: str) -> Iterator[None]:
    def stop(number: int, _frame: object) -> NoReturn:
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
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
