"""Jobs on their way between ranks."""

import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from softdebias.config import Config
from softdebias.errors import SoftdebiasError
from softdebias.results import Point
from softdebias.runs import job_transfer, workers
from softdebias.runs.job_transfer import receive_job, send_job
from softdebias.runs.jobs import Job
from softdebias.store.records import History
from softdebias.tasks import sweep
from softdebias.training.loop import Position, State
from softdebias.training.ranks import Ranks
from softdebias.training.skipgram import Model, empty_table
from thread_ranks import on_ranks, own_rank

CPU = torch.device("cpu")
AGENDA = sweep.agenda(
    Config(lambdas=(0.1,), seeds=2, vary={"dim": (4, 8), "conditional": (False, True)})
)
SETUP = SimpleNamespace(agenda=AGENDA, device=CPU, table_bytes=80)


def job_of(plan):
    rows = torch.arange(52.0).reshape(13, 4) / 7
    model = Model(*(table.clone() for table in rows.split(5)))
    history = History(points=[Point(7, {"loss": 1 / 3})], levers={"projection": [[0.1, 0.2]]})
    notes = {"decorrelation": rows.numpy().T, "empty": np.zeros((5, 0), np.float32)}
    return Job(plan, State(model, Position(plan.seed, 1, 2, 1 / 3, 99)), history, notes)


def as_received(job):
    def talk(ranks):
        return send_job(job, ranks, 1) if ranks.leads else receive_job(AGENDA, CPU, ranks, 0)

    return on_ranks(talk)[1]


def test_every_job_of_a_sweep_arrives_as_it_was():
    for plan in [*AGENDA.trained, *(plan.warmup() for plan in AGENDA.trained)]:
        sent = job_of(plan)
        job = as_received(sent)
        assert (job.plan, job.state.position) == (plan, sent.state.position)
        assert job.history == sent.history
        np.testing.assert_equal(job.notes, sent.notes)
        tables = job.state.model.tables()
        torch.testing.assert_close(tables, sent.state.model.tables(), rtol=0, atol=0)


def test_a_job_that_the_rank_does_not_plan_is_refused():
    with pytest.raises(SoftdebiasError, match=r"it plans no lambda-7.* Run the same command"):
        as_received(job_of(AGENDA.trained[0].changed(lambda_=7.0)))


def test_a_rank_holds_one_jobs_tables_and_rank_0_takes_them_back_in_place(monkeypatch):
    made = []
    alive = []

    def counted_table(*arguments):
        made.append(weakref.ref(table := empty_table(*arguments)))
        alive.append(sum(reference() is not None for reference in made))
        return table

    def advance(setup, job, on_stride):
        job.state.model.inputs.add_(1)
        job.history.failure = f"diverged on rank {own_rank()}"
        job.finished = True

    def work(ranks):
        if not ranks.leads:
            return workers.serve(SETUP, ranks)
        leader = workers.RankWorkers(SETUP, ranks)
        for width in (2, 1, 2):
            returned = leader.advance(jobs[:width], None)
        leader.dismiss()
        return returned

    monkeypatch.setattr(job_transfer, "empty_table", counted_table)
    monkeypatch.setattr(workers, "advance", advance)
    jobs = [job_of(plan) for plan in AGENDA.trained[:2]]
    table = jobs[1].state.model.inputs
    job = on_ranks(work)[0][1]
    assert (job.finished, job.history.failure) == (True, "diverged on rank 1")
    assert job.state.model.inputs is table
    assert table[0, 0] == 2
    assert alive == [1, 2, 3, 1, 2, 3]


@pytest.mark.parametrize(("free_tables", "width"), [(0, 1), (6, 2), (11, 4), (100, 8)])
def test_rank_0_hands_out_no_more_jobs_than_its_memory_holds(monkeypatch, free_tables, width):
    monkeypatch.setattr(workers, "free_memory", lambda device: free_tables * SETUP.table_bytes)
    assert workers.RankWorkers(SETUP, Ranks(0, 8)).width(20) == width
