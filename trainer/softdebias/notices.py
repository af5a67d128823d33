"""The one way that a warning travels: to the log, and into the record that is being made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from softdebias.errors import SoftdebiasError

log = logging.getLogger("softdebias")
log.addHandler(logging.NullHandler())
_collected: ContextVar[list[str]] = ContextVar("warnings")


def warn(text: str) -> None:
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
