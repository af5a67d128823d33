"""Replacing a saved model, which may be several files, all at once or not at all.

The files are written into a scratch folder, and renaming that folder commits them. They are then
moved to their places. If that is cut short, the next load or save finishes it.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from softdebias.io.scratch import scratch_beside
from softdebias.io.writing import atomic_path


@contextmanager
def saved_together(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name. All files beside it then replace those by `path`."""
    finish_saving(path)
    with scratch_beside(path) as folder:
        folder.mkdir()
        yield folder / path.name
        for file in folder.iterdir():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(FileNotFoundError):  # a private model stays private
                shutil.copymode(path.with_name(file.name), file)
        folder.rename(_committed(path))
    finish_saving(path)


def finish_saving(path: Path) -> None:
    """Move any committed files of the model at `path` to their places."""
    folder = _committed(path)
    with suppress(FileNotFoundError):  # nothing is waiting, or another process was quicker
        for file in list(folder.iterdir()):
            with suppress(FileNotFoundError):
                _move(file, path.with_name(file.name))
        folder.rmdir()


def _move(file: Path, place: Path) -> None:
    if not place.is_symlink():
        file.replace(place)
        return
    with atomic_path(place.resolve()) as target:  # it may be on another disk
        shutil.copyfile(file, target)
    file.unlink()


def _committed(path: Path) -> Path:
    return path.with_name(f".{path.name}.saved")
