"""Two ranks as threads, with queues in place of the network. They start at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
import torch
from torch import distributed

from softdebias.skipgram.ranks import Ranks

_thread = threading.local()


def own_rank():
    return _thread.rank


def on_ranks(function):
    """What `function(ranks)` gives on each of the two."""
    inboxes = [Queue(), Queue()]

    def send(tensor, dst):
        inboxes[dst].put(tensor.clone())

    def recv(tensor, src):
        sent = inboxes[own_rank()].get(timeout=20)
        assert (sent.shape, sent.dtype) == (tensor.shape, tensor.dtype)
        tensor.copy_(sent)

    def broadcast(tensor, src, group=None):
        if own_rank() == src:
            send(tensor, 1 - src)
        else:
            recv(tensor, src)

    def all_reduce(tensor, group=None):
        send(tensor, 1 - own_rank())
        recv(others := torch.empty_like(tensor), 1 - own_rank())
        tensor.add_(others)

    def run(rank):
        _thread.rank = rank
        return function(Ranks(rank, 2))

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(2) as pool:
        for stand_in in (send, recv, broadcast, all_reduce):
            patch.setattr(distributed, stand_in.__name__, stand_in)
        return list(pool.map(run, range(2)))
