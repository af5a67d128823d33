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
_collected: ContextVar[list[str]] = ContextVar("warnings")


def tell(text: str) -> None:
    """Say what was read or done. Unlike a warning, it is not kept."""
    log.info("%s", printable(text))


def warn(text: str) -> None:
    text = printable(text)
    if text not in (collected := _collected.get([])):
        collected.append(text)
        log.warning("%s", text)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    token = _collected.set(warnings := list[str]())
    try:
        yield warnings
    except SoftdebiasError as error:
        for text in warnings:  # they often name the cause, and a program may have no log
            error.add_note(text)
        raise
    finally:
        _collected.reset(token)


def progress_bar(shown: bool, **settings: Any) -> "tqdm[NoReturn]":
    """Into a file, it writes once a minute."""
    from tqdm import tqdm

    pause = 0.5 if sys.stderr and sys.stderr.isatty() else 60
    return tqdm(disable=not shown, unit_scale=True, mininterval=pause, maxinterval=600, **settings)
