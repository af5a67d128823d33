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
    """Say what was read or done. Unlike a warning, it is not kept."""
    log.info("%s", printable(text))


def detail(text: str) -> None:
    """What only --verbose shows."""
    log.debug("%s", text)


def warn(text: str, private: str = "", topic: Hashable = None) -> None:
    """Once for each text, or for each `topic` where the text differs from seed to seed.

    Records get passed around, so only the log gets `private`: quotes and names from the data.
    """
    whole = printable(f"{text} {private}" if private else text)
    logged = _logged.get({})
    if (topic or whole) not in logged:
        logged[topic or whole] = whole
        _recorded.get([]).append(printable(text))
        log.warning("%s", whole)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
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
    """Quick work shows none. Into a file, it writes once a minute."""
    from tqdm import tqdm

    pause = 0.5 if sys.stderr and sys.stderr.isatty() else 60
    settings = {"unit_scale": True, "delay": pause} | settings
    return tqdm(disable=not shown, mininterval=pause, maxinterval=600, **settings)
