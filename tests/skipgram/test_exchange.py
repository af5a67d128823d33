"""The merging of ranks' updates."""

from types import SimpleNamespace

import pytest
import torch

from softdebias.skipgram.exchange import Exchange
from softdebias.skipgram.step import Model
from thread_ranks import on_ranks, own_rank


def test_the_exchange_adds_updates_that_differ_and_holds_back_those_that_agree():
    # Rows: orthogonal, equal, from one rank only, and along what the other table's rows share.
    ours = torch.tensor([[1.0, 0, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1]])
    theirs = torch.tensor([[0.0, 1, 0], [1, 0, 0], [0, 2, 0], [0, 0, 0]])
    replies = [theirs, torch.stack([torch.zeros(4), theirs.square().sum(dim=1)]), 0, 0]
    other_rank = SimpleNamespace(size=2, add_up=lambda tensor: tensor.add_(replies.pop(0)))
    other_rank.copy_from_leader = lambda tensor: None
    model = Model(torch.ones(4, 3), torch.tensor([[0.0, 0, 1]] * 4))
    exchange = Exchange(model, other_rank, Model(torch.ones(4), torch.ones(4)))
    model.inputs.add_(ours)
    exchange.merge(model)
    expected = torch.tensor([[1, 1, 0], [1.5, 0, 0], [0, 2, 0], [0, 0, 0.5]])
    torch.testing.assert_close(model.inputs - 1, expected)


@pytest.mark.parametrize(
    "other_answer",
    [lambda vectors: -vectors, lambda vectors: vectors.flip(1)],
    ids=["another sign", "another of equal eigenvalues"],
)
def test_ranks_end_with_one_model_whichever_eigenvectors_they_find(monkeypatch, other_answer):
    eigh = torch.linalg.eigh

    def eigh_of_this_machine(moments):
        values, vectors = eigh(moments)
        return values, other_answer(vectors) if own_rank() == 1 else vectors

    def train_and_merge(ranks):
        model = Model(torch.eye(4), torch.eye(4))  # every direction is an eigenvector
        exchange = Exchange(model, ranks, Model(torch.ones(4), torch.ones(4)))
        random = torch.Generator().manual_seed(ranks.rank)
        for table in model.tables().values():
            table.add_(torch.randn(4, 4, generator=random))
        exchange.merge(model)
        return torch.stack([model.inputs, model.outputs])

    expected, _ = on_ranks(train_and_merge)
    monkeypatch.setattr(torch.linalg, "eigh", eigh_of_this_machine)
    first, second = on_ranks(train_and_merge)
    assert torch.equal(first, expected)
    assert torch.equal(second, expected)
