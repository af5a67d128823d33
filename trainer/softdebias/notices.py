"""The one way that a warning travels: to the log, and into the record that is being made."""

import logging
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from softdebias.errors import SoftdebiasError, printable

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("softdebias")
log.addHandler(logging.NullHandler())
_recorded: ContextVar[list[str]] = ContextVar("recorded warnings")
_logged: ContextVar[dict[Hashable, str]] = ContextVar("logged warnings")


def tell(text: str) -> None:
    """Log what was read or done. Unlike a warning, it is not kept in the record."""
    log.info("%s", printable(text))


def detail(text: str) -> None:
    """Log something that only --verbose shows."""
    log.debug("%s", text)


def warn(text: str, private: str = "", topic: Hashable = None) -> None:
    """Log a warning, and add it to the record that is being made.

    Within `collected_warnings`, each text is given once. Pass a `topic` for a warning whose text
    differs from seed to seed. Records get passed around, so only the log gets `private`, which is
    for quotes and names from the data.
    """
    whole = printable(f"{text} {private}" if private else text)
    logged = _logged.get({})
    if (topic or whole) not in logged:
        logged[topic or whole] = whole
        _recorded.get([]).append(printable(text))
        log.warning("%s", whole)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Yield a list that collects this context's warnings.

    A `SoftdebiasError` that leaves the context gets them as notes.
    """
    recorded_before = _recorded.set(recorded := list[str]())
    logged_before = _logged.set(logged := dict[Hashable, str]())
    try:
        yield recorded
    except SoftdebiasError as error:
        for text in logged.values():  # they often name the cause, and a program may have no log
            error.add_note(text)
        raise
    finally:
        _recorded.reset(recorded_before)
        _logged.reset(logged_before)


def progress_bar(shown: bool, **settings: Any) -> "tqdm[NoReturn]":
    """Return a tqdm bar that stays hidden for quick work, and writes to a file once a minute."""
    from tqdm import tqdm

    pause = 0.5 if sys.stderr and sys.stderr.isatty() else 60
    settings = {"unit_scale": True, "delay": pause} | settings
    return tqdm(disable=not shown, mininterval=pause, maxinterval=600, **settings)
