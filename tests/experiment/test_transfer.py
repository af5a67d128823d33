"""Trainings on their way between ranks."""

import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from softdebias.commands import sweep
from softdebias.config import Config
from softdebias.errors import SoftdebiasError
from softdebias.experiment import transfer, workers
from softdebias.experiment.transfer import receive_training, send_training
from softdebias.methods.training.fit import Training
from softdebias.results import History, Point
from softdebias.skipgram.loop import Position, State
from softdebias.skipgram.ranks import Ranks
from softdebias.skipgram.step import Model, empty_table
from thread_ranks import on_ranks, own_rank

CPU = torch.device("cpu")
EXPERIMENT = sweep.experiment(
    Config(lambdas=(0.1,), seeds=2, vary={"dim": (4, 8), "conditional": (False, True)})
)
SETUP = SimpleNamespace(experiment=EXPERIMENT, data=SimpleNamespace(device=CPU), table_bytes=80)


def training_of(plan):
    rows = torch.arange(52.0).reshape(13, 4) / 7
    model = Model(*(table.clone() for table in rows.split(7)))
    history = History(points=[Point(7, {"loss": 1 / 3})], levers={"projection": [[0.1, 0.2]]})
    notes = {"decorrelation": rows.numpy().T, "empty": np.zeros((5, 0), np.float32)}
    return Training(plan, State(model, Position(plan.seed, 1, 2, 1 / 3, 99)), history, notes)


def as_received(training):
    def talk(ranks):
        return (
            send_training(training, ranks, 1)
            if ranks.leads
            else receive_training(EXPERIMENT, CPU, ranks, 0)
        )

    return on_ranks(talk)[1]


def test_every_training_of_a_sweep_arrives_as_it_was():
    for plan in [*EXPERIMENT.trained, *(plan.warmup() for plan in EXPERIMENT.trained)]:
        sent = training_of(plan)
        training = as_received(sent)
        assert (training.plan, training.state.position) == (plan, sent.state.position)
        assert training.history == sent.history
        np.testing.assert_equal(training.notes, sent.notes)
        tables = training.state.model.tables()
        torch.testing.assert_close(tables, sent.state.model.tables(), rtol=0, atol=0)


def test_a_training_that_the_rank_does_not_plan_is_refused():
    with pytest.raises(SoftdebiasError, match=r"it plans no lambda-7.* Run the same command"):
        as_received(training_of(EXPERIMENT.trained[0].changed(lambda_=7.0)))


def test_a_rank_holds_one_trainings_tables_and_rank_0_takes_them_back_in_place(monkeypatch):
    made = []
    alive = []

    def counted_table(*arguments):
        made.append(weakref.ref(table := empty_table(*arguments)))
        alive.append(sum(reference() is not None for reference in made))
        return table

    def advance(setup, training, on_stride):
        training.state.model.inputs.add_(1)
        training.history.failure = f"diverged on rank {own_rank()}"
        training.finished = True

    def work(ranks):
        if not ranks.leads:
            return workers.serve(SETUP, ranks)
        leader = workers.RankWorkers(SETUP, ranks)
        for width in (2, 1, 2):
            returned = leader.advance(trainings[:width], None)
        leader.dismiss()
        return returned

    monkeypatch.setattr(transfer, "empty_table", counted_table)
    monkeypatch.setattr(workers, "advance_one_stage", advance)
    trainings = [training_of(plan) for plan in EXPERIMENT.trained[:2]]
    table = trainings[1].state.model.inputs
    training = on_ranks(work)[0][1]
    assert (training.finished, training.history.failure) == (True, "diverged on rank 1")
    assert training.state.model.inputs is table
    assert table[0, 0] == 2
    assert alive == [1, 2, 1, 2]


@pytest.mark.parametrize(("free_tables", "width"), [(0, 1), (6, 2), (11, 4), (100, 8)])
def test_rank_0_hands_out_no_more_trainings_than_its_memory_holds(monkeypatch, free_tables, width):
    monkeypatch.setattr(workers, "free_memory", lambda device: free_tables * SETUP.table_bytes)
    assert workers.RankWorkers(SETUP, Ranks(0, 8)).width(20) == width
