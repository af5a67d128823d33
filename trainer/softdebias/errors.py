"""Failures that the user can mend. The command line prints them without a traceback."""

import re
from os import PathLike
from typing import Any

# Control codes, bidirectional overrides, and the surrogates for a file name's undecodable bytes.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Escape what is unsafe for a terminal or for UTF-8, as a file's name or content may be."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


class SoftdebiasError(Exception):
    """The base class of all failures whose message is meant for the user."""

    pass


class InputError(SoftdebiasError):
    """A file or an option cannot be used. The message says where, why and what to do."""

    def __init__(self, source: str | PathLike[str], problem: str, line: int | None = None) -> None:
        place = f"{source}, line {line}" if line else f"{source}"
        super().__init__(printable(f"{place}: {problem}"))
        self._parts = str(source), problem, line

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._parts, vars(self)


class DivergedError(SoftdebiasError):
    """Training has diverged: its loss or its vectors grew out of bounds."""

    pass


class FunctionError(InputError):
    """A user's own edit or penalty has failed. Its exception, if it raised one, is the cause."""
