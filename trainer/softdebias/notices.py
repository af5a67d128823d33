"""The one way that a warning travels: to the log, and into the record that is being made."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from softdebias.errors import SoftdebiasError, printable

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("softdebias")
log.addHandler(logging.NullHandler())
_recorded: ContextVar[list[str]] = ContextVar("recorded warnings")
_logged: ContextVar[list[str]] = ContextVar("logged warnings")


def tell(text: str) -> None:
    """Say what was read or done. Unlike a warning, it is not kept."""
    log.info("%s", printable(text))


def warn(text: str, private: str = "") -> None:
    """Records get passed around, so only the log gets `private`: quotes and names from the data."""
    whole = printable(f"{text} {private}" if private else text)
    if whole not in (logged := _logged.get([])):
        logged.append(whole)
        _recorded.get([]).append(printable(text))
        log.warning("%s", whole)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    recorded_before = _recorded.set(recorded := list[str]())
    logged_before = _logged.set(logged := list[str]())
    try:
        yield recorded
    except SoftdebiasError as error:
        for text in logged:  # they often name the cause, and a program may have no log
            error.add_note(text)
        raise
    finally:
        _recorded.reset(recorded_before)
        _logged.reset(logged_before)


def progress_bar(shown: bool, **settings: Any) -> "tqdm[NoReturn]":
    """Into a file, it writes once a minute."""
    from tqdm import tqdm

    pause = 0.5 if sys.stderr and sys.stderr.isatty() else 60
    return tqdm(disable=not shown, unit_scale=True, mininterval=pause, maxinterval=600, **settings)
