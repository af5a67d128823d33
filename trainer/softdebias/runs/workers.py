"""Who advances the jobs: threads of this process, or the ranks that torchrun started."""

import threading
from concurrent.futures import CancelledError
from dataclasses import replace

import torch

from softdebias.runs.jobs import Job, OnStride, advance
from softdebias.runs.setup import TABLES_A_TRAINING, Setup
from softdebias.training.device import free_memory
from softdebias.training.loop import State, most_threads
from softdebias.training.ranks import Ranks
from softdebias.training.threads import side_by_side

_WAIT = "wait"


class Threads:
    """Trainings on a thread each share nothing, so they use cores better than one on all."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._fit_in_memory = free_memory(setup.device) // (TABLES_A_TRAINING * setup.table_bytes)

    def width(self, waiting: int) -> int:
        """How many of the waiting jobs to advance at once."""
        threads = self._setup.threads
        width = min(waiting, threads, self._fit_in_memory)
        usable_by_one = min(threads, most_threads(len(self._setup.corpus.vocabulary)))
        return width if self._setup.device.type == "cpu" and 2 * width > usable_by_one else 1

    def advance(self, jobs: list[Job], on_stride: OnStride) -> list[Job]:
        stopping = threading.Event()

        def unless_stopping(tokens: float, loss: float) -> None:
            if stopping.is_set():
                raise CancelledError
            on_stride(tokens, loss)

        side_by_side(lambda job: advance(self._setup, job, unless_stopping), jobs, stopping.set)
        return jobs


class RankWorkers:
    """Rank 0's side. All ranks train a product together. Otherwise each has its own job."""

    def __init__(self, setup: Setup, ranks: Ranks) -> None:
        self._setup = setup
        self._ranks = ranks
        self._shared = setup.agenda.product is not None

    def width(self, waiting: int) -> int:
        return 1 if self._shared else min(waiting, self._ranks.size)

    def advance(self, jobs: list[Job], on_stride: OnStride) -> list[Job]:
        cpu, ranks = torch.device("cpu"), self._ranks
        own, *others = jobs * ranks.size if self._shared else jobs
        for rank, job in enumerate(others, 1):
            ranks.send((_moved(job, cpu), self._shared), rank)
        for rank in range(len(others) + 1, ranks.size):
            ranks.send(_WAIT, rank)  # so that a long rest is not taken for a lost rank 0
        if self._shared:
            advance(self._setup, own, on_stride, ranks)
            return [own]
        advance(self._setup, own, lambda tokens, loss: on_stride(tokens * len(jobs), loss))
        returned = (ranks.receive(rank) for rank in range(1, len(jobs)))
        return [own, *(_moved(job, self._setup.device) for job in returned)]

    def dismiss(self) -> None:
        for rank in range(1, self._ranks.size):
            self._ranks.send(None, rank)


Workers = Threads | RankWorkers


def serve(setup: Setup, ranks: Ranks) -> None:
    """The other ranks' side: advance what rank 0 sends, until it dismisses them."""
    while order := ranks.receive(0):
        if order == _WAIT:
            continue
        job, shared = _moved(order[0], setup.device), order[1]
        if shared:
            advance(setup, job, lambda *_: None, ranks)
        else:
            advance(setup, job, lambda *_: None)
            ranks.send(_moved(job, torch.device("cpu")), 0)


def _moved(job: Job, device: torch.device) -> Job:
    return replace(job, state=State(job.state.model.to(device), job.state.position))
