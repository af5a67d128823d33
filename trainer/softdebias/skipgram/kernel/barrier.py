"""The barrier at which the kernel's threads wait. They spin: a step is too short for sleep."""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from softdebias.skipgram.kernel.tiles import inner

Counter = NDArray[np.int64]  # shared by the threads. A barrier counts their arrivals.
_SPINS = 20_000  # after this many, a waiting thread offers its core to the others
_OPEN = 1 << 62  # a count that real arrivals never reach
_yield = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


def new_barrier() -> Counter:
    """Return a barrier at which no thread has arrived yet."""
    return np.zeros(1, np.int64)


def open_for_good(barrier: Counter) -> None:
    """Let every thread pass from now on, so that none waits for one that has failed."""
    barrier[0] = _OPEN


@intrinsic
def take(typing_context: Any, counter: Any) -> Any:
    """Add 1 to the counter atomically, and return its old value, which no other thread gets."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", count, ir.IntType(64)(1), "acq_rel")

    return types.int64(counter), generate


@intrinsic
def _arrivals(typing_context: Any, barrier: Any) -> Any:
    """Read the barrier's count atomically."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = context.make_array(barrier)(context, builder, arguments[0]).data
        return builder.load_atomic(count, "acquire", 8, typ=ir.IntType(64))

    return types.int64(barrier), generate


@inner(_nrt=False)
def wait_for_all(barrier: Counter, parts: int) -> bool:
    """Wait until all `parts` threads arrive. Return False if the work has failed or was stopped."""
    awaited = (take(barrier) // parts + 1) * parts  # the count is never reset
    spins = 0
    while _arrivals(barrier) < min(awaited, _OPEN):
        spins += 1
        if spins > _SPINS:
            _yield()
    return bool(_arrivals(barrier) < _OPEN)
