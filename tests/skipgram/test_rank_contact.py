"""What ranks say to each other, and what they tell the user when that fails."""

import math
import os
import pickle

import pytest
import torch
from torch import distributed

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.wordset import WordSet
from softdebias.config import WORD_SETS, Config
from softdebias.errors import SoftdebiasError
from softdebias.skipgram.ranks import Ranks
from thread_ranks import on_ranks


def as_received(kind, record):
    return on_ranks(lambda ranks: ranks.from_leader(kind, record if ranks.leads else None))[1]


def test_a_config_and_a_word_set_arrive_as_they_were():
    config = Config(
        reference=os.fsdecode(b"caf\xe9.bin"),
        vary={"swap": (0.0, 0.1 + 0.2), "dim": (8, 16)},
        also=({"lambda": 1.0, "refit": True},),
    )
    for name in WORD_SETS:
        sent = (config, load_wordset(name))
        assert repr(as_received(tuple[Config, WordSet], sent)) == repr(sent)


def test_numbers_that_are_not_finite_arrive():
    assert repr(as_received(list[float], [math.nan, math.inf])) == "[nan, inf]"


def test_a_record_of_another_kind_is_refused():
    with pytest.raises(SoftdebiasError, match=r"rank 1 cannot use what rank 0 sent .*\$\.dim"):
        as_received(Config, {"dim": "large"})


def test_a_pickle_is_refused():
    def talk(ranks):
        if not ranks.leads:
            return ranks.receive(str, 0)
        content = pickle.dumps("text")
        ranks.send_tensor(torch.tensor([len(content)]), 1)
        return ranks.send_tensor(torch.tensor(list(content), dtype=torch.uint8), 1)

    with pytest.raises(SoftdebiasError, match="rank 1 cannot use what rank 0 sent"):
        on_ranks(talk)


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
