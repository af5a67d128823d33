"""Taking turns at code that changes a setting of the whole process and then restores it."""

import os
import threading
from contextlib import AbstractContextManager

_lock = threading.Lock()


def taking_turns() -> AbstractContextManager[object]:
    """Return the lock to hold. Without it, one call may restore another's temporary setting."""
    return _lock


def _renew_lock() -> None:
    """Replace the lock after a fork, since the thread that held it is gone."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
