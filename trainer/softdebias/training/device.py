"""Where training runs, and which form of the step suits that place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch
from threadpoolctl import threadpool_limits

from softdebias.errors import InputError
from softdebias.training.ranks import local_rank, local_size


def available_cores() -> int:
    """This process's share of the cores that it may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) // local_size())


def free_memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return int(psutil.virtual_memory().available)


def choose_device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    if name == "cpu" or (name == "auto" and not gpus):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or local_rank() % max(1, gpus))
    if index >= gpus:
        raise InputError(
            f"--device {name}",
            f"PyTorch {torch.__version__} sees {gpus} CUDA GPUs here. "
            "Use --device cpu, or a CUDA build of PyTorch on a machine with that GPU.",
        )
    return torch.device("cuda", index)


@contextmanager
def training_threads(count: int) -> Iterator[None]:
    """Numpy gets one thread, so that its sums come out the same whatever `count` is."""
    before = torch.get_num_threads()
    with threadpool_limits(1, "blas"):
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)
