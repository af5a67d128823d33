"""Committing output files, so that readers see all of one or none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from softdebias.files.scratch import scratch_path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path whose file then replaces `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch_path(path.with_name(f".{path.name}.{os.getpid()}.partial")) as partial:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)
