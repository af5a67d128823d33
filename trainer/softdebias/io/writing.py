"""Committing output files, so that readers see all of one or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from softdebias.errors import InputError
from softdebias.io.scratch import scratch_beside


@contextmanager
def atomic_path(path: Path, new: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write, and rename it to `path` when the block succeeds.

    If `new`, an existing file is refused and not replaced.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch_beside(path) as partial:
            partial.touch()
            mode = partial.stat().st_mode  # from the umask, which not every writer follows
            yield partial
            if partial.stat().st_mode != mode:
                partial.chmod(mode)
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            if new:
                _commit_new(partial, path)
            else:
                partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _commit_new(partial: Path, path: Path) -> None:
    """Give the file its name, so that only one of two racing writers gets it."""
    with suppress(OSError):  # some file systems have no hard links
        os.link(partial, path)  # this is one step, so a kill leaves no empty file
        return
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise exists_already(path) from None
    partial.replace(path)


def exists_already(path: Path) -> InputError:
    """Make the error for an output that would overwrite something."""
    return InputError(path, "this exists already. Give --out a new name, or remove it.")


def write_bytes(path: Path, content: bytes, new: bool = False) -> None:
    """Write a file atomically. If `new`, an existing file is refused."""
    with atomic_path(path, new) as partial:
        partial.write_bytes(content)
