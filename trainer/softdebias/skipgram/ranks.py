"""The processes that torchrun started, or this one alone.

They send each other tensors and JSON. torch's calls for objects would send pickles, which run code.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import Tensor

from softdebias.errors import SoftdebiasError

# Long enough for another machine to tokenise a large corpus.
PATIENCE = timedelta(hours=1)
# gloo and NCCL raise one type of error, so only the message tells their failures apart.
_NO_MEMORY = re.compile("out of memory|allocate memory|DefaultCPUAllocator|bad_alloc", re.I)
_NO_CONTACT = re.compile(
    "connection (closed|reset|refused)|socket (unexpectedly )?closed|broken pipe|timed out|timeout"
    "|unreachable|no route|remote process exited",
    re.I,
)
_SOURCE_LINE = re.compile(r"\[\S+\.\w+:\d+\] ")

Record = TypeVar("Record")


@dataclass(frozen=True)
class Ranks:
    """This process's rank among the `size` processes of a run, and its ways to reach the others."""

    rank: int
    size: int
    gpu_group: Any = None  # an NCCL group, if each process has a GPU of its own

    @property
    def leads(self) -> bool:
        """Whether this is the leader, rank 0, which alone writes files and logs."""
        return self.rank == 0

    def on(self, device: torch.device) -> "Ranks":
        """Return these ranks with an NCCL group, if each process has a GPU of its own.

        All processes must call this.
        """
        if self.size == 1:
            return self
        usable = device.type == "cuda" and distributed.is_nccl_available()
        own = str(torch.cuda.get_device_properties(device).uuid) if usable else ""
        gpus = {self._from(source, str, own) for source in range(self.size)}
        if len(gpus - {""}) < self.size:
            return self
        with self._contact():
            return Ranks(self.rank, self.size, distributed.new_group(backend="nccl"))

    def total(self, value: float) -> float:
        """Return the sum of `value` over all processes."""
        if self.size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64)
        self.add_up(tensor)
        return float(tensor)

    def add_up(self, tensor: Tensor) -> None:
        """Replace the tensor, in place, by its sum over all processes."""
        with self._contact():
            distributed.all_reduce(tensor, group=self.gpu_group if tensor.is_cuda else None)

    def copy_from_leader(self, tensor: Tensor) -> None:
        """Overwrite the tensor with the leader's, in every process."""
        with self._contact():
            distributed.broadcast(tensor, src=0, group=self.gpu_group if tensor.is_cuda else None)

    def from_leader(self, kind: type[Record], record: Record | None = None) -> Record:
        """Return the leader's record in every process. Only the leader passes one."""
        return self._from(0, kind, record)

    def send(self, record: object, to: int) -> None:
        """Send a record, as JSON, to the process of rank `to`."""
        self._write(record, partial(distributed.send, dst=to))

    def receive(self, kind: type[Record], source: int) -> Record:
        """Wait for a record from the process of rank `source`, and check that it is a `kind`."""
        return self._read(kind, source, partial(distributed.recv, src=source))

    def send_tensor(self, tensor: Tensor, to: int) -> None:
        """Send a tensor to the process of rank `to`, by way of the CPU."""
        with self._contact():
            distributed.send(tensor.cpu().contiguous(), dst=to)

    def receive_into(self, tensor: Tensor, source: int) -> None:
        """Receive a tensor in place, so that a table on a CPU is never in memory twice."""
        is_direct = tensor.is_cpu and tensor.is_contiguous()
        with self._contact():
            landing = tensor if is_direct else torch.empty(tensor.shape, dtype=tensor.dtype)
            distributed.recv(landing, src=source)
            if not is_direct:
                tensor.copy_(landing)

    def _from(self, source: int, kind: type[Record], record: Record | None) -> Record:
        """Broadcast a record from the process of rank `source`, and return it in every process."""
        broadcast = partial(distributed.broadcast, src=source)
        if self.rank != source:
            return self._read(kind, source, broadcast)
        assert record is not None
        if self.size > 1:
            self._write(record, broadcast)
        return record

    def _write(self, record: object, transfer: Callable[[Tensor], object]) -> None:
        """Pass a record to `transfer` as two tensors: the length of its JSON, and the bytes."""
        import msgspec  # here, so that a single process needs only torch and numpy

        # Python's JSON, unlike msgspec's, keeps NaN and a file name's undecodable bytes.
        text = bytearray(json.dumps(msgspec.to_builtins(record)), "ascii")
        with self._contact():
            transfer(torch.tensor([len(text)]))
            transfer(torch.frombuffer(text, dtype=torch.uint8))

    def _read(
        self, kind: type[Record], source: int, transfer: Callable[[Tensor], object]
    ) -> Record:
        """Receive the two tensors of `_write`, and decode them as a `kind`."""
        import msgspec

        with self._contact():
            transfer(length := torch.tensor([0]))
            transfer(text := torch.empty(int(length), dtype=torch.uint8))
        try:
            return msgspec.convert(json.loads(text.numpy().tobytes()), kind)
        except (ValueError, msgspec.ValidationError) as error:
            raise self.misunderstood(source, error) from None

    def misunderstood(self, source: int, sign: object) -> SoftdebiasError:
        """Return the error for an unusable message from `source`. `sign` says what was wrong."""
        return SoftdebiasError(
            f"rank {self.rank} cannot use what rank {source} sent ({sign}). "
            "Run the same command, and the same version of softdebias, on every machine."
        )

    @contextmanager
    def _contact(self) -> Iterator[None]:
        """Turn a failure of torch's communication into an error that says what to do."""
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
    """Return the error's message on one line, without torch's source locations or gloo's advice."""
    text = re.split("Exception raised from|This is typically caused", str(error))[0]
    return " ".join(_SOURCE_LINE.sub("", text).split()).rstrip(".")


ALONE = Ranks(0, 1)


@contextmanager
def joined_ranks() -> Iterator[Ranks]:
    """Join torchrun's other processes for the length of the context, or yield `ALONE`."""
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


def local_rank() -> int:
    """Return this process's rank among those on its machine, or 0 without torchrun."""
    return int(os.environ.get("LOCAL_RANK", "0"))
