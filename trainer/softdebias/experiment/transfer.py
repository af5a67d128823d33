"""Sending a training between ranks: JSON first, and then its tables, one at a time."""

import msgspec
import torch

from softdebias.experiment.plans import Experiment
from softdebias.methods.training.fit import Training
from softdebias.methods.training.plan import Plan
from softdebias.results import History
from softdebias.skipgram.loop import Position, State
from softdebias.skipgram.ranks import Ranks
from softdebias.skipgram.step import Model, empty_table


class _Outline(msgspec.Struct):
    """The parts of a training that never change. Every rank has the plans, so a name will do."""

    name: str
    seed: int
    table_shapes: dict[str, tuple[int, int]]
    note_shapes: dict[str, tuple[int, ...]]


class _Progress(msgspec.Struct):
    position: Position
    history: History
    finished: bool


def send_training(training: Training, ranks: Ranks, to: int) -> None:
    """Send a whole training to rank `to`, which must call `receive_training`."""
    tables = training.state.model.tables()
    outline = _Outline(
        training.plan.name,
        training.plan.seed,
        {name: (len(table), table.shape[1]) for name, table in tables.items()},
        {name: note.shape for name, note in training.notes.items()},
    )
    ranks.send(outline, to)
    for note in training.notes.values():
        ranks.send_tensor(torch.from_numpy(note).float(), to)
    send_progress(training, ranks, to)


def receive_training(
    experiment: Experiment, device: torch.device, ranks: Ranks, source: int
) -> Training:
    """Receive a whole training from rank `source`, with its tables on `device`."""
    outline = ranks.receive(_Outline, source)
    if (plan := _plan_of(outline, experiment)) is None:
        raise ranks.misunderstood(source, f"it plans no {outline.name} with seed {outline.seed}")
    tables = {name: empty_table(*shape, device) for name, shape in outline.table_shapes.items()}
    training = Training(plan, State(Model(**tables), Position(plan.seed)), History())
    for name, shape in outline.note_shapes.items():
        ranks.receive_into(note := torch.empty(shape, dtype=torch.float32), source)
        training.notes[name] = note.numpy()
    receive_progress(training, ranks, source)
    return training


def send_progress(training: Training, ranks: Ranks, to: int) -> None:
    """Send all that advancing a training changes: its position, history and tables."""
    ranks.send(_Progress(training.state.position, training.history, training.finished), to)
    for table in training.state.model.tables().values():
        ranks.send_tensor(table, to)


def receive_progress(training: Training, ranks: Ranks, source: int) -> None:
    """Update `training` in place with what rank `source` sends by `send_progress`."""
    progress = ranks.receive(_Progress, source)
    training.state.position = progress.position
    training.history = progress.history
    training.finished = progress.finished
    for table in training.state.model.tables().values():
        ranks.receive_into(table, source)


def _plan_of(outline: _Outline, experiment: Experiment) -> Plan | None:
    of_this_seed = (plan for plan in experiment.trained if plan.seed == outline.seed)
    plans = (one for plan in of_this_seed for one in (plan, plan.warmup()))
    return next((plan for plan in plans if plan.name == outline.name), None)
