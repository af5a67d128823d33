"""Temporary files and folders, on record so that a stop can remove them without unwinding."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

_in_use: set[Path] = set()


@contextmanager
def scratch_path(path: Path) -> Iterator[Path]:
    """Remove whatever is at `path` when the block ends."""
    _in_use.add(path)
    try:
        yield path
    finally:
        _remove(path)
        _in_use.discard(path)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a private temporary folder, which is removed when the block ends."""
    with scratch_path(Path(parent or tempfile.gettempdir(), f"partial-{uuid4().hex}")) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def remove_all_scratch() -> None:
    """Remove every scratch path in use, before the process exits on a signal."""
    for path in list(_in_use):
        _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
