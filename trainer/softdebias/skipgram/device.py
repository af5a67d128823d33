"""Choosing the device that trains, and shielding training from a caller's torch settings."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from softdebias.errors import InputError
from softdebias.io.resources import available_memory
from softdebias.notices import warn
from softdebias.skipgram.ranks import local_rank


def free_memory(device: torch.device) -> int:
    """Return the bytes of memory that are available on the device."""
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else available_memory()


def choose_device(name: str) -> torch.device:
    """Return the device that --device names, after checking that a GPU really works.

    "auto" falls back to the CPU. Without an index, each process of torchrun takes the GPU of its
    number on this machine.
    """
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
    try:
        torch.ones(1, device=(device := torch.device("cuda", index))).add_(1).item()
    except RuntimeError as error:
        problem = (
            f"PyTorch {torch.__version__} cannot run on this GPU ({str(error).splitlines()[0]})"
        )
        if name != "auto":
            raise InputError(f"--device {name}", f"{problem}. Use --device cpu.") from None
        warn(f"{problem}, so the CPU trains.")
        return torch.device("cpu")
    return device


@contextmanager
def own_torch_settings() -> Iterator[None]:
    """Switch off the caller's autocast, inference mode and default device, in this thread only.

    torch's errors for running out of memory become Python's MemoryError.
    """
    try:
        with ExitStack() as settings:
            for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
                settings.enter_context(torch.autocast(kind, enabled=False))
            settings.enter_context(torch.inference_mode(False))
            if torch.get_default_device().type != "cpu":
                settings.enter_context(torch.device("cpu"))
            yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError(str(error)) from None
        raise
