"""Keeping the cache private and short-lived, since its tokens give the text back."""

import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from softdebias.corpus.building import CORPUS_FILES
from softdebias.io.leftovers import is_locked

KEPT_DAYS = 14
_OPEN_TO_OTHERS = 0o077
_ENTRY = re.compile(r"[0-9a-f]{32}")
_SCRATCH = re.compile(r"partial-[0-9a-f]{32}")
_IN_SCRATCH = re.compile(r"corpus|words\.sqlite|line-labels|stream-\d+")


def make_private(folder: Path) -> None:
    """Let only the owner read a folder and its files."""
    with suppress(OSError):  # some file systems have no modes
        folder.chmod(0o700)
        for path in folder.iterdir():
            if path.is_file() and not path.is_symlink():
                path.chmod(0o600)


def tidy(cache: Path, owner: int) -> None:
    """Remove cache entries that have long been unused, and close the rest to other users.

    A run maps its tokens into memory, so it goes on if its entry is removed. Age also removes
    the scratch folders whose locks cannot be judged here, such as those of other machines.
    """
    used_since = time.time() - KEPT_DAYS * 24 * 3600
    for folder in cache.glob("*"):
        with suppress(OSError):  # another process may be tidying too
            status = folder.lstat()
            if status.st_mtime > used_since and not status.st_mode & _OPEN_TO_OTHERS:
                continue  # nearly every entry ends here, unopened
            if not _is_ours(folder, owner) or is_locked(folder):
                continue
            if any(path.lstat().st_mtime > used_since for path in (folder, *folder.rglob("*"))):
                make_private(folder)
            else:
                shutil.rmtree(folder)


def _is_ours(folder: Path, owner: int) -> bool:
    """Tell whether we made this folder, by its name and its files.

    SOFTDEBIAS_CACHE may name a folder that holds other things, so a name is not enough.
    """
    if folder.is_symlink() or folder.stat().st_uid != owner:
        return False
    if _ENTRY.fullmatch(folder.name):
        names = {path.name for path in folder.iterdir()}
        return len(names) > 1 and names <= set(CORPUS_FILES)  # the first format had two files
    if _SCRATCH.fullmatch(folder.name):
        return all(_IN_SCRATCH.fullmatch(path.name) for path in folder.iterdir())
    return False
