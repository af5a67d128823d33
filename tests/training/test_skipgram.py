"""The fast updates against float64 autograd, and the loss against its definition."""

import math

import numpy as np
import pytest
import torch

from softdebias.training.batches import CENTRES, SHARED_NEGATIVES, Blocks
from softdebias.training.decorrelation import (
    DecorrelationPenalty,
    decorrelation_penalty,
    leaning_scores,
)
from softdebias.training.device import training_threads
from softdebias.training.kernel import FusedSkipGram
from softdebias.training.penalty import ProjectionPenalty, projection_penalty
from softdebias.training.skipgram import Model, SkipGram
from synthetic import planted_embedding, words_of

CPU = torch.device("cpu")


def random_problem(words=50, dim=20, window=5, count=5, dtype=torch.float64):
    stream = torch.Generator().manual_seed(0)
    width = CENTRES + 2 * window
    outputs = torch.randint(words, (count, width + SHARED_NEGATIVES), generator=stream).int()
    documents = (torch.rand(count, width, generator=stream) < 0.1).cumsum(1).int()
    centres = outputs[:, window : window + CENTRES].contiguous()
    model = Model(
        *(0.4 * torch.randn(2, words, dim, generator=stream, dtype=torch.float64)).to(dtype)
    )
    damping = Model(*torch.rand(2, words, generator=stream, dtype=torch.float64).to(dtype))
    return model, Blocks(centres, outputs, documents, count * CENTRES), damping


def gradients(loss_of, model):
    leaves = Model(*(table.double().clone().requires_grad_() for table in vars(model).values()))
    return torch.autograd.grad(loss_of(leaves), [leaves.inputs, leaves.outputs], allow_unused=True)


def test_the_loss_is_skip_gram_with_negative_sampling():
    window, negatives = 3, 4
    model, blocks, _ = random_problem(window=window, count=2)
    total = 0.0
    for outputs, documents in zip(blocks.outputs.tolist(), blocks.documents.tolist(), strict=True):
        for place in range(window, window + CENTRES):
            scores = (model.outputs @ model.inputs[outputs[place]]).tolist()
            noise = np.mean([math.log1p(math.exp(scores[n])) for n in outputs[-SHARED_NEGATIVES:]])
            for reach in range(1, window + 1):  # word2vec draws one of these windows
                for other in range(place - reach, place + reach + 1):
                    if other != place and documents[other] == documents[place]:
                        positive = math.log1p(math.exp(-scores[outputs[other]]))
                        total += (positive + negatives * noise) / window
    loss = SkipGram(window, negatives, 8, CPU, torch.float64).loss(model, blocks)
    assert float(loss) == pytest.approx(total / blocks.token_count, rel=1e-12)


@pytest.mark.parametrize(
    ("kind", "dtype", "dim", "window", "tolerance"),
    [
        (SkipGram, torch.float64, 7, 5, 1e-12),
        (SkipGram, torch.float64, 20, 1, 1e-12),
        (FusedSkipGram, torch.float32, 16, 1, 2e-5),
        (FusedSkipGram, torch.float32, 100, 5, 2e-5),
        (FusedSkipGram, torch.float32, 37, 12, 2e-5),
    ],
)
def test_the_update_is_the_gradient_of_the_loss(kind, dtype, dim, window, tolerance):
    model, blocks, damping = random_problem(dim=dim, window=window, dtype=dtype)
    before, rate = model.clone(), 0.02
    exact = SkipGram(window, 5, 8, CPU, torch.float64)
    expected = gradients(lambda leaves: exact.loss(leaves, blocks) * blocks.token_count, model)
    kind(window, 5, 8, CPU, dtype).descend(model, blocks, rate, damping)
    for side, gradient in zip(("inputs", "outputs"), expected, strict=True):
        step = -rate * getattr(damping, side)[:, None] * gradient
        assert step.abs().max() > 0.05
        moved = getattr(model, side).double() - getattr(before, side).double()
        torch.testing.assert_close(moved, step, atol=tolerance, rtol=0)


def test_the_kernel_follows_pytorch_over_many_steps_on_any_number_of_threads():
    start, blocks, damping = random_problem(words=600, count=150, dtype=torch.float32)
    reference, ends = start.clone(), [start.clone() for _ in range(2)]
    SkipGram(5, 5, 64, CPU).descend(reference, blocks, 0.01, damping)
    for threads, model in enumerate(ends, 1):
        with training_threads(threads):
            FusedSkipGram(5, 5, 64, CPU).descend(model, blocks, 0.01, damping)
    assert torch.equal(ends[0].inputs, ends[1].inputs)
    assert torch.equal(ends[0].outputs, ends[1].outputs)
    torch.testing.assert_close(ends[0].inputs, reference.inputs, atol=1e-5, rtol=0)
    assert not torch.allclose(start.inputs, reference.inputs, atol=1e-2)


@pytest.fixture
def penalised():
    embedding = planted_embedding(fillers=40)
    words, vectors = words_of(embedding), torch.from_numpy(embedding.vectors).double() / 5
    basis = torch.linalg.qr(torch.arange(40.0, dtype=torch.float64).sin().view(20, 2))[0].T
    scores = torch.from_numpy(leaning_scores(embedding.vectors, embedding.vectors, words))
    count = int(words.debiased.sum())

    def both(weight):
        frozen = {"tracked": False, "hold_pairs": False}
        return {
            "projection": (
                ProjectionPenalty(weight, basis.numpy(), words, CPU, **frozen),
                lambda table: weight * projection_penalty(table[words.debiased], basis),
            ),
            "decorrelation": (
                DecorrelationPenalty(weight, scores, count),
                lambda table: weight * decorrelation_penalty(table, scores, count),
            ),
        }

    return vectors, words, both


@pytest.mark.parametrize("name", ["projection", "decorrelation"])
def test_a_step_with_its_penalty_is_the_gradient_of_the_whole_loss(penalised, name):
    vectors, _, both = penalised
    penalty, formula = both(300.0)[name]
    model, blocks, _ = random_problem(words=len(vectors))
    model, rate = Model(vectors.clone(), model.outputs), 1e-9
    skipgram = SkipGram(5, 5, 8, CPU, torch.float64)
    whole, _ = gradients(lambda m: skipgram.loss(m, blocks) + formula(m.inputs), model)
    task_alone, _ = gradients(lambda m: skipgram.loss(m, blocks), model)

    skipgram.descend(model, blocks, rate, Model(*torch.ones(2, len(vectors), dtype=torch.float64)))
    penalty.apply(model.inputs, rate * blocks.token_count)
    descent = (vectors - model.inputs) / (rate * blocks.token_count)
    torch.testing.assert_close(descent, whole, atol=1e-6, rtol=0)
    assert (descent - task_alone).abs().max() > 0.1


@pytest.mark.parametrize("name", ["projection", "decorrelation"])
def test_one_shrink_is_the_limit_of_many_small_gradient_steps(penalised, name):
    vectors, words, both = penalised
    penalty, formula = both(10.0)[name]
    slow, fast, exposure = vectors.clone(), vectors.clone(), 15.0
    for _ in range(1000):
        slow.requires_grad_()
        slow = (slow - exposure / 1000 * torch.autograd.grad(formula(slow), slow)[0]).detach()
    penalty.apply(fast, exposure)
    torch.testing.assert_close(fast, slow, atol=3e-4, rtol=0)
    assert (fast - vectors).abs().max() > 0.1
    assert torch.equal(fast[~words.debiased], vectors[~words.debiased])


@pytest.mark.parametrize("name", ["projection", "decorrelation"])
def test_a_huge_weight_reaches_zero_without_overshooting(penalised, name):
    vectors, _, both = penalised
    formula = both(1.0)[name][1]
    assert formula(vectors) > 0.01
    both(1e12)[name][0].apply(vectors, 1e3)
    assert formula(vectors) < 1e-12
