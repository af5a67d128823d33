"""Where the kernel's threads wait for each other. A step is too short to put them to sleep."""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from softdebias.skipgram.kernel.tiles import inner

Counter = NDArray[np.int64]  # shared by the threads. A barrier counts their arrivals.
_SPINS = 20_000  # before a thread offers its core to the one that it waits for
_OPEN = 1 << 62
_yield = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


def new_barrier() -> Counter:
    return np.zeros(1, np.int64)


def open_for_good(barrier: Counter) -> None:
    """So that no thread waits for one that has failed."""
    barrier[0] = _OPEN


@intrinsic
def take(typing_context: Any, counter: Any) -> Any:
    """The counter's number, which no other thread then gets."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", count, ir.IntType(64)(1), "acq_rel")

    return types.int64(counter), generate


@intrinsic
def _arrivals(typing_context: Any, barrier: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = context.make_array(barrier)(context, builder, arguments[0]).data
        return builder.load_atomic(count, "acquire", 8, typ=ir.IntType(64))

    return types.int64(barrier), generate


@inner(_nrt=False)
def wait_for_all(barrier: Counter, parts: int) -> bool:
    """False if another thread has failed."""
    awaited = (take(barrier) // parts + 1) * parts
    spins = 0
    while _arrivals(barrier) < min(awaited, _OPEN):
        spins += 1
        if spins > _SPINS:
            _yield()
    return bool(_arrivals(barrier) < _OPEN)
