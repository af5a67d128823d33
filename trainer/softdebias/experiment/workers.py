"""Who advances the trainings: threads of this process, or the ranks that torchrun started."""

import threading
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager
from enum import StrEnum, auto
from functools import partial

from softdebias.experiment.setup import Setup
from softdebias.experiment.stages import advance_one_stage
from softdebias.experiment.training_data import TABLES_A_TRAINING
from softdebias.experiment.transfer import (
    receive_progress,
    receive_training,
    send_progress,
    send_training,
)
from softdebias.methods.training.fit import OnStride, Training
from softdebias.skipgram.device import free_memory
from softdebias.skipgram.ranks import Ranks
from softdebias.threads import Crew

_TABLES_STORED = 2  # the word vectors and the context vectors


class _Order(StrEnum):
    TRAIN_ALONE = auto()
    TRAIN_TOGETHER = auto()
    WAIT = auto()  # so that a long rest is not taken for a lost rank 0
    STOP = auto()


class Threads(AbstractContextManager["Threads"]):
    """Advances several trainings at once on the threads of this process.

    Trainings side by side share nothing, so they use the cores better than one training on all.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        fit_in_memory = free_memory(setup.data.device) // (TABLES_A_TRAINING * setup.table_bytes)
        self._most = min(setup.threads, fit_in_memory) if setup.data.device.type == "cpu" else 1
        self._stopping = threading.Event()
        self._crew = Crew(self._stopping.set)
        self._shares: dict[int, int] = {}  # the threads of each training that is under way

    def __exit__(self, *_: object) -> None:
        self._crew.__exit__()

    def width(self, waiting: int) -> int:
        """Return how many of the waiting trainings to advance at once."""
        return max(1, min(waiting, self._most))

    def advance(self, trainings: list[Training], on_stride: OnStride) -> list[Training]:
        """Advance the trainings until one reaches a checkpoint, and return that one.

        The others go on in the background, and must be passed to the next call.
        """

        def unless_stopping(tokens: float, loss: float) -> None:
            if self._stopping.is_set():
                raise CancelledError
            on_stride(tokens, loss)

        def advanced(training: Training) -> Training:
            advance_one_stage(self._setup, training, unless_stopping)
            return training

        if len(trainings) == 1 and not self._shares:
            return [advanced(trainings[0])]
        idle = [training for training in trainings if id(training) not in self._shares]
        free = self._setup.threads - sum(self._shares.values())
        for number, training in enumerate(idle):
            self._shares[id(training)] = (free + number) // len(idle)  # these add up to `free`
            self._crew.start(partial(advanced, training), self._shares[id(training)])
        paused: Training = self._crew.wait_for_one()
        del self._shares[id(paused)]
        return [paused]


class RankWorkers:
    """Hands out trainings from rank 0 to the ranks that torchrun started.

    In `train`, all ranks work on one training together. In a sweep, each has its own.
    """

    def __init__(self, setup: Setup, ranks: Ranks) -> None:
        self._setup = setup
        self._ranks = ranks
        self._shared = setup.experiment.product is not None
        # Rank 0 opens and saves every training, so it holds the others' tables beside its own.
        spare_tables = free_memory(setup.data.device) // setup.table_bytes - TABLES_A_TRAINING
        self._fit_in_memory = 1 + max(0, spare_tables) // _TABLES_STORED

    def width(self, waiting: int) -> int:
        """Return how many of the waiting trainings to advance at once."""
        return 1 if self._shared else min(waiting, self._ranks.size, self._fit_in_memory)

    def advance(self, trainings: list[Training], on_stride: OnStride) -> list[Training]:
        """Advance every training to its next checkpoint, and return them all."""
        ranks = self._ranks
        own, *others = trainings * ranks.size if self._shared else trainings
        for rank, training in enumerate(others, 1):
            ranks.send(_Order.TRAIN_TOGETHER if self._shared else _Order.TRAIN_ALONE, rank)
            send_training(training, ranks, rank)
        for rank in range(len(others) + 1, ranks.size):
            ranks.send(_Order.WAIT, rank)
        if self._shared:
            advance_one_stage(self._setup, own, on_stride, ranks)
            return trainings
        advance_one_stage(
            self._setup, own, lambda tokens, loss: on_stride(tokens * len(trainings), loss)
        )
        for rank, training in enumerate(others, 1):
            receive_progress(training, ranks, rank)
        return trainings

    def dismiss(self) -> None:
        """Tell the other ranks that no more work is coming."""
        for rank in range(1, self._ranks.size):
            self._ranks.send(_Order.STOP, rank)


Workers = Threads | RankWorkers


def serve(setup: Setup, ranks: Ranks) -> None:
    """Advance the trainings that rank 0 sends, until it dismisses this rank."""
    while (order := ranks.receive(_Order, 0)) != _Order.STOP:
        if order != _Order.WAIT:
            _serve_one_training(setup, ranks, order)


def _serve_one_training(setup: Setup, ranks: Ranks, order: _Order) -> None:
    """Advance one training. Its tables are freed on return, before the next one's arrive."""
    training = receive_training(setup.experiment, setup.data.device, ranks, 0)
    if order == _Order.TRAIN_TOGETHER:
        advance_one_stage(setup, training, lambda *_: None, ranks)
    else:
        advance_one_stage(setup, training, lambda *_: None)
        send_progress(training, ranks, 0)
