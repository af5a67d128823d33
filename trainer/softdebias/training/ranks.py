"""The processes that torchrun started, or this one alone."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor

from softdebias.errors import SoftdebiasError

# Long enough for another machine to tokenise a large corpus.
PATIENCE = timedelta(hours=1)
# gloo and NCCL tell their failures apart only in words.
_NO_MEMORY = re.compile("out of memory|allocate memory|DefaultCPUAllocator|bad_alloc", re.I)
_NO_CONTACT = re.compile(
    "connection (closed|reset|refused)|socket (unexpectedly )?closed|broken pipe|timed out|timeout"
    "|unreachable|no route|remote process exited",
    re.I,
)
_SOURCE_LINE = re.compile(r"\[\S+\.\w+:\d+\] ")

Item = TypeVar("Item")


@dataclass(frozen=True)
class Ranks:
    rank: int
    size: int
    gpu_group: Any = None  # NCCL, where each rank has a GPU of its own

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def on(self, device: torch.device) -> "Ranks":
        """With NCCL, if each rank has a GPU of its own. All ranks must call this."""
        if self.size == 1:
            return self
        usable = device.type == "cuda" and distributed.is_nccl_available()
        gpus: list[str | None] = [None] * self.size
        with self._contact():
            own = str(torch.cuda.get_device_properties(device).uuid) if usable else None
            distributed.all_gather_object(gpus, own)
            if len(set(gpus) - {None}) < self.size:
                return self
            return Ranks(self.rank, self.size, distributed.new_group(backend="nccl"))

    def total(self, value: float) -> float:
        if self.size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64)
        self.add_up(tensor)
        return float(tensor)

    def add_up(self, tensor: Tensor) -> None:
        with self._contact():
            distributed.all_reduce(tensor, group=self.gpu_group if tensor.is_cuda else None)

    def copy_from_leader(self, tensor: Tensor) -> None:
        with self._contact():
            distributed.broadcast(tensor, src=0, group=self.gpu_group if tensor.is_cuda else None)

    def from_leader(self, item: Item | None) -> Item:
        items: list[Any] = [item]
        if self.size > 1:
            with self._contact():
                distributed.broadcast_object_list(items, src=0)
        received: Item = items[0]
        return received

    def send(self, item: object, to: int) -> None:
        with self._contact():
            distributed.send_object_list([item], dst=to)

    def receive(self, source: int) -> Any:
        items = [None]
        with self._contact():
            distributed.recv_object_list(items, src=source)
        return items[0]

    @contextmanager
    def _contact(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            cause = _cause(error)
            if isinstance(error, torch.OutOfMemoryError) or _NO_MEMORY.search(cause):
                raise MemoryError(cause) from error
            problem = "failed to exchange data with the other ranks"
            mend = "When that is mended, start"
            if _NO_CONTACT.search(cause):
                problem = "lost contact with another rank"
                mend = "The other ranks' output may say why. Start"
            raise SoftdebiasError(
                f"rank {self.rank} {problem} ({cause}). {mend} all ranks again with --resume to "
                "go on from the last checkpoint."
            ) from error


def _cause(error: Exception) -> str:
    """On one line, without the places in torch's source or gloo's general advice."""
    text = re.split("Exception raised from|This is typically caused", str(error))[0]
    return " ".join(_SOURCE_LINE.sub("", text).split()).rstrip(".")


ALONE = Ranks(0, 1)


@contextmanager
def joined_ranks() -> Iterator[Ranks]:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "RANK" not in os.environ:
        yield ALONE
        return
    try:
        distributed.init_process_group("gloo", timeout=PATIENCE)
    except (RuntimeError, ValueError) as error:
        raise SoftdebiasError(
            f"cannot join the other ranks ({error}). Start every rank through torchrun."
        ) from None
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def local_size() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", "1"))


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK", "0"))
