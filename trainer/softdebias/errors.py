"""Failures that the user can mend. The command line prints them without a traceback."""

from os import PathLike


class SoftdebiasError(Exception):
    pass


class InputError(SoftdebiasError):
    """A file or an option cannot be used. The message says where, why and what to do."""

    def __init__(self, source: str | PathLike[str], problem: str, line: int | None = None) -> None:
        place = f"{source}, line {line}" if line else f"{source}"
        super().__init__(f"{place}: {problem}")


class DivergedError(SoftdebiasError):
    pass
