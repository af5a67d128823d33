"""Telling the scratch folders of killed processes from those in use, and removing them.

A process locks each of its scratch folders, and the system frees the lock however the process ends.
A shared file system need not show one machine's locks to another. So a folder's name says where it
was locked, and a free lock counts only there.
"""

import hashlib
import os
import re
import shutil
import socket
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"partial-([0-9a-f]{32})|\.([0-9a-f]{32})\.partial")


class Origin(NamedTuple):
    """Where a folder was locked, as short hashes that start the key in its name."""

    machine: str  # it outlasts a restart
    boot: str  # containers on one kernel share it, as they share their locks
    mount: str  # two mounts of one share have separate locks


def new_key(parent: Path) -> str:
    """Return the 32 hex digits that name a new scratch folder, which will be locked."""
    return "".join(_origin(parent)) + uuid.uuid4().hex[-12:]


@contextmanager
def locking(folder: Path, wait: bool = False) -> Iterator[None]:
    """Lock a folder for the block, or raise an `OSError`.

    That is a `BlockingIOError` if the folder is locked already, unless `wait` is set.
    """
    if sys.platform == "win32":
        raise OSError("folders cannot be locked")
    import fcntl

    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(handle)


def is_locked(folder: Path) -> bool:
    """Return whether a process is known to hold this folder's lock."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locking(folder))
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


def remove_leftovers(parent: Path) -> None:
    """Remove the scratch folders that this user's killed processes left directly in `parent`."""
    with suppress(OSError):  # tidying is no reason to fail
        names = os.listdir(parent)  # noqa: PTH208 - a path for each name is slow in a full folder
        for found in filter(None, map(_NAME.fullmatch, names)):
            folder = parent / found[0]
            with suppress(OSError):
                if _would_show_its_lock(folder, found[1] or found[2]):
                    with locking(folder):
                        shutil.rmtree(folder)


def _would_show_its_lock(folder: Path, key: str) -> bool:
    """Return whether we made this folder, and would see its lock if its process were alive."""
    here = _origin(folder.parent)
    there = Origin(key[:8], key[8:16], key[16:20])
    if there.boot == here.boot:
        return there.mount == here.mount
    # A clone of this machine has its name too, but a restart also ends all writing.
    started = time.time() - time.monotonic()
    return there.machine == here.machine and all(
        path.lstat().st_mtime < started for path in (folder, *folder.rglob("*"))
    )


def _origin(parent: Path) -> Origin:
    """Return the origin of a folder that this process makes in `parent`."""
    machine, boot = _machine_and_boot()
    user = os.geteuid() if sys.platform != "win32" else 0
    return Origin(_hash(machine, user), _hash(boot, user), _hash(parent.stat().st_dev)[:4])


@cache
def _machine_and_boot() -> tuple[str, str]:
    """Return a text that names this machine, and one that names its running kernel."""
    host = socket.gethostname()
    boot = _text_in("/proc/sys/kernel/random/boot_id") or f"{host} {uuid.getnode()}"
    machine = _text_in("/etc/machine-id")
    return f"{host} {machine}" if machine else boot, boot


def _text_in(name: str) -> str:
    """Return a system file's text, which is empty if the file cannot be read."""
    with suppress(OSError):
        return Path(name).read_text("latin-1").strip()
    return ""


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(("softdebias", parts)).encode()).hexdigest()[:8]
