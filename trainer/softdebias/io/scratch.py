"""Temporary files and folders, on record so that a stop can remove them without unwinding."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from softdebias.io.leftovers import locking, new_key, remove_leftovers

_in_use: set[Path] = set()


@contextmanager
def scratch_path(path: Path) -> Iterator[Path]:
    """Remove whatever is at `path` when the block ends.

    A kill leaves it for good, unless it lies in a scratch folder.
    """
    _in_use.add(path)
    try:
        yield path
    finally:
        _remove(path)
        _in_use.discard(path)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a private temporary folder, which is removed when the block ends.

    What killed processes left in `parent`, and in the system's temporary folder, is removed first.
    """
    if parent:
        with suppress(OSError):  # there may be no temporary folder
            remove_leftovers(Path(tempfile.gettempdir()))
    with _locked_folder(Path(parent or tempfile.gettempdir()), "partial-{}") as folder:
        yield folder


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a free path that can be renamed to `path`, and remove it when the block ends."""
    # The lock is on a folder, since some writers replace the file, or put another beside it.
    with _locked_folder(path.parent, ".{}.partial") as folder:
        yield folder / "content"


@contextmanager
def _locked_folder(parent: Path, pattern: str) -> Iterator[Path]:
    """Remove the leftovers in `parent`, and yield a new folder there that is locked as in use."""
    remove_leftovers(parent)
    while True:
        with ExitStack() as stack:
            folder = _made(stack, parent / pattern.format(new_key(parent)))
            try:
                stack.enter_context(locking(folder, wait=True))
                folder.stat()
            except FileNotFoundError:  # another process took it for a leftover before the lock
                continue
            except OSError:  # with no lock, it needs a name that nobody takes for a leftover
                _remove(folder)
                folder = _made(stack, parent / pattern.format(uuid4().hex))
            yield folder
            return


def _made(stack: ExitStack, folder: Path) -> Path:
    """Make a private folder that lasts as long as `stack`."""
    stack.enter_context(scratch_path(folder)).mkdir(mode=0o700)
    return folder


def remove_all_scratch() -> None:
    """Remove every scratch path in use, before the process exits on a signal."""
    for path in list(_in_use):
        _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
