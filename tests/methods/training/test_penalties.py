"""The penalties' fast updates against float64 autograd."""

import pytest
import torch

from problems import gradients, random_problem
from softdebias.config import Config
from softdebias.methods.training.decorrelation import Decorrelation, decorrelation_penalty
from softdebias.methods.training.penalty import projection_penalty
from softdebias.methods.training.projection import Projection
from softdebias.skipgram.step import Model, SkipGram
from synthetic import data_of, planted_embedding, words_of

CPU = torch.device("cpu")


@pytest.fixture
def penalised():
    embedding = planted_embedding(fillers=40)
    words, vectors = words_of(embedding), torch.from_numpy(embedding.vectors).double() / 5
    basis = torch.linalg.qr(torch.arange(40.0, dtype=torch.float64).sin().view(20, 2))[0].T
    scores = torch.from_numpy(Decorrelation.study_baseline(Model(vectors, vectors), words))
    count = int(words.debiased.sum())

    def both(weight):
        config = Config(lambda_=weight, decorrelation=weight, direction="frozen", hold_pairs=False)
        projection = Projection(config, data_of(words))
        projection.restore(basis.tolist())
        return {
            "projection": (
                projection,
                lambda table: weight * projection_penalty(table[words.debiased], basis),
            ),
            "decorrelation": (
                Decorrelation(config, data_of(words), note=scores.numpy()),
                lambda table: weight * decorrelation_penalty(table, scores, count),
            ),
        }

    return vectors, words, both


@pytest.mark.parametrize("name", ["projection", "decorrelation"])
def test_a_step_with_its_penalty_is_the_gradient_of_the_whole_loss(penalised, name):
    vectors, _, both = penalised
    penalty, formula = both(300.0)[name]
    model, blocks = random_problem(words=len(vectors))
    model, rate = Model(vectors.clone(), model.outputs), 1e-9
    skipgram = SkipGram(5, 5, 8, CPU, torch.float64)
    whole, _ = gradients(lambda m: skipgram.loss(m, blocks) + formula(m.inputs), model)
    task_alone, _ = gradients(lambda m: skipgram.loss(m, blocks), model)

    skipgram.descend(model, blocks, rate)
    penalty.act(model, rate * blocks.token_count)
    descent = (vectors - model.inputs) / (rate * blocks.token_count)
    torch.testing.assert_close(descent, whole, atol=1e-6, rtol=0)
    assert (descent - task_alone).abs().max() > 0.1


@pytest.mark.parametrize("name", ["projection", "decorrelation"])
def test_one_shrink_is_the_limit_of_many_small_gradient_steps(penalised, name):
    vectors, words, both = penalised
    penalty, formula = both(10.0)[name]
    slow, fast, step_size = vectors.clone(), vectors.clone(), 15.0
    for _ in range(1000):
        slow.requires_grad_()
        slow = (slow - step_size / 1000 * torch.autograd.grad(formula(slow), slow)[0]).detach()
    penalty.act(Model(fast, fast), step_size)
    torch.testing.assert_close(fast, slow, atol=3e-4, rtol=0)
    assert (fast - vectors).abs().max() > 0.1
    assert torch.equal(fast[~words.debiased], vectors[~words.debiased])


@pytest.mark.parametrize("name", ["projection", "decorrelation"])
def test_a_huge_weight_reaches_zero_without_overshooting(penalised, name):
    vectors, _, both = penalised
    formula = both(1.0)[name][1]
    assert formula(vectors) > 0.01
    both(1e12)[name][0].act(Model(vectors, vectors), 1e3)
    assert formula(vectors) < 1e-12
