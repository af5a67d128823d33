"""What ranks say to each other, and what they tell the user when that fails."""

import pytest
import torch
from torch import distributed

from softdebias.errors import SoftdebiasError
from softdebias.training.ranks import Ranks


def add_up_and_meet(error, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(distributed, "all_reduce", fail)
    Ranks(1, 2).add_up(torch.ones(1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[/gloo/transport/tcp/pair.cc:553] Connection closed by peer [127.0.0.1]:64193. This "
            "is typically caused by a remote worker crashing.",
            "lost contact with another rank (Connection closed by peer [127.0.0.1]:64193).",
        ),
        (
            "[/gloo/unbound_buffer.cc:78] Timed out waiting 6000ms for recv operation to complete",
            "lost contact with another rank (Timed out waiting 6000ms for recv operation",
        ),
        (
            "NCCL error: invalid usage\nLast error:\nDuplicate GPU\nException raised from timeout",
            "failed to exchange data with the other ranks (NCCL error: invalid usage Last error: "
            "Duplicate GPU).",
        ),
    ],
)
def test_a_failure_gives_its_cause(monkeypatch, text, message):
    with pytest.raises(SoftdebiasError) as raised:
        add_up_and_meet(RuntimeError(text), monkeypatch)
    assert str(raised.value).startswith(f"rank 1 {message}")


def test_running_out_of_memory_is_no_lost_rank(monkeypatch):
    with pytest.raises(RuntimeError) as on_a_cpu:
        torch.empty(2**60)
    of_nccl = distributed.DistBackendError("NCCL error\nCuda failure 2 'out of memory'")
    for error in (on_a_cpu.value, torch.OutOfMemoryError("CUDA"), of_nccl):
        with pytest.raises(MemoryError):
            add_up_and_meet(error, monkeypatch)
