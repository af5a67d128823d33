"""A job on its way between ranks: JSON first, and then its tables, one at a time."""

import msgspec
import torch

from softdebias.runs.jobs import Job
from softdebias.runs.plans import Agenda, Plan
from softdebias.store.records import History
from softdebias.training.loop import Position, State
from softdebias.training.ranks import Ranks
from softdebias.training.skipgram import Model, empty_table


class _Outline(msgspec.Struct):
    """What stays the same while a job advances. Every rank has the plans, so a name is enough."""

    name: str
    seed: int
    table_shapes: dict[str, tuple[int, int]]
    note_shapes: dict[str, tuple[int, ...]]


class _Progress(msgspec.Struct):
    position: Position
    history: History
    finished: bool


def send_job(job: Job, ranks: Ranks, to: int) -> None:
    tables = job.state.model.tables()
    outline = _Outline(
        job.plan.name,
        job.plan.seed,
        {name: (len(table), table.shape[1]) for name, table in tables.items()},
        {name: note.shape for name, note in job.notes.items()},
    )
    ranks.send(outline, to)
    for note in job.notes.values():
        ranks.send_tensor(torch.from_numpy(note).float(), to)
    send_progress(job, ranks, to)


def receive_job(agenda: Agenda, device: torch.device, ranks: Ranks, source: int) -> Job:
    outline = ranks.receive(_Outline, source)
    if (plan := _plan_of(outline, agenda)) is None:
        raise ranks.misunderstood(source, f"it plans no {outline.name} with seed {outline.seed}")
    tables = {name: empty_table(*shape, device) for name, shape in outline.table_shapes.items()}
    job = Job(plan, State(Model(**tables), Position(plan.seed)), History())
    for name, shape in outline.note_shapes.items():
        ranks.receive_into(note := torch.empty(shape, dtype=torch.float32), source)
        job.notes[name] = note.numpy()
    receive_progress(job, ranks, source)
    return job


def send_progress(job: Job, ranks: Ranks, to: int) -> None:
    """All that advancing a job changes."""
    ranks.send(_Progress(job.state.position, job.history, job.finished), to)
    for table in job.state.model.tables().values():
        ranks.send_tensor(table, to)


def receive_progress(job: Job, ranks: Ranks, source: int) -> None:
    """Into the job's own tables."""
    progress = ranks.receive(_Progress, source)
    job.state.position = progress.position
    job.history = progress.history
    job.finished = progress.finished
    for table in job.state.model.tables().values():
        ranks.receive_into(table, source)


def _plan_of(outline: _Outline, agenda: Agenda) -> Plan | None:
    of_this_seed = (plan for plan in agenda.trained if plan.seed == outline.seed)
    plans = (one for plan in of_this_seed for one in (plan, plan.warmup()))
    return next((plan for plan in plans if plan.name == outline.name), None)
