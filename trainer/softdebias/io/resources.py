"""The cores and the memory that this process may use, within every control group above it."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

CONTROL_GROUPS = Path("/sys/fs/cgroup")
OWN_GROUPS = Path("/proc/self/cgroup")


def available_cores() -> int:
    """Count the usable cores. Processes that torchrun started on one machine share them."""
    cores = int(joblib.cpu_count())  # it knows the affinity, but only the top group's quota
    for folder in _groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # "max" is no limit, and nor is -1
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def available_memory() -> int:
    """Return the bytes of memory that this process may still allocate."""
    free = int(psutil.virtual_memory().available)
    for folder in _groups("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limit = int((folder / name).read_text())
                free = min(free, limit - psutil.Process().memory_info().rss)
    return max(0, free)


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group and its parents, in cgroup v1 or v2."""
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                top = CONTROL_GROUPS / controller if controllers else CONTROL_GROUPS
                yield from (top / group for group in (own, *own.parents))
