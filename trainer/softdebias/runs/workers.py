"""Who advances the jobs: threads of this process, or the ranks that torchrun started."""

import threading
from concurrent.futures import CancelledError
from enum import StrEnum, auto

from softdebias.runs.job_transfer import receive_job, receive_progress, send_job, send_progress
from softdebias.runs.jobs import Job, OnStride, advance
from softdebias.runs.setup import TABLES_A_TRAINING, Setup
from softdebias.training.device import free_memory
from softdebias.training.loop import most_threads
from softdebias.training.ranks import Ranks
from softdebias.training.threads import side_by_side

_TABLES_A_JOB = 2  # the word vectors and the context vectors


class _Order(StrEnum):
    TRAIN_ALONE = auto()
    TRAIN_TOGETHER = auto()
    WAIT = auto()  # so that a long rest is not taken for a lost rank 0
    STOP = auto()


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
        # Rank 0 opens and saves every job, so it holds the others' tables beside its own training.
        spare_tables = free_memory(setup.device) // setup.table_bytes - TABLES_A_TRAINING
        self._fit_in_memory = 1 + max(0, spare_tables) // _TABLES_A_JOB

    def width(self, waiting: int) -> int:
        return 1 if self._shared else min(waiting, self._ranks.size, self._fit_in_memory)

    def advance(self, jobs: list[Job], on_stride: OnStride) -> list[Job]:
        ranks = self._ranks
        own, *others = jobs * ranks.size if self._shared else jobs
        for rank, job in enumerate(others, 1):
            ranks.send(_Order.TRAIN_TOGETHER if self._shared else _Order.TRAIN_ALONE, rank)
            send_job(job, ranks, rank)
        for rank in range(len(others) + 1, ranks.size):
            ranks.send(_Order.WAIT, rank)
        if self._shared:
            advance(self._setup, own, on_stride, ranks)
            return jobs
        advance(self._setup, own, lambda tokens, loss: on_stride(tokens * len(jobs), loss))
        for rank, job in enumerate(others, 1):
            receive_progress(job, ranks, rank)
        return jobs

    def dismiss(self) -> None:
        for rank in range(1, self._ranks.size):
            self._ranks.send(_Order.STOP, rank)


Workers = Threads | RankWorkers


def serve(setup: Setup, ranks: Ranks) -> None:
    """The other ranks' side: advance what rank 0 sends, until it dismisses them."""
    while (order := ranks.receive(_Order, 0)) != _Order.STOP:
        if order != _Order.WAIT:
            _serve_one_job(setup, ranks, order)


def _serve_one_job(setup: Setup, ranks: Ranks, order: _Order) -> None:
    """Its tables are freed on return, before the next job's arrive."""
    job = receive_job(setup.agenda, setup.device, ranks, 0)
    if order == _Order.TRAIN_TOGETHER:
        advance(setup, job, lambda *_: None, ranks)
    else:
        advance(setup, job, lambda *_: None)
        send_progress(job, ranks, 0)
