"""The fast updates against float64 autograd, and the loss against its definition."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from problems import gradients, random_problem
from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES
from softdebias.skipgram.kernel.step import FusedSkipGram
from softdebias.skipgram.step import MOST_SCORE_CHANGE, SkipGram
from softdebias.threads import own_threads

CPU = torch.device("cpu")


@pytest.mark.parametrize("classes", [0, 3])
def test_the_loss_is_skip_gram_with_negative_sampling(classes):
    window, negatives = 3, 4
    model, blocks = random_problem(window=window, count=2, classes=classes)
    total = 0.0
    for block, outputs in enumerate(blocks.outputs.tolist()):
        documents, drawn = blocks.documents[block].tolist(), outputs[-SHARED_NEGATIVES:]
        for place in range(window, window + CENTRES):
            scores = (model.outputs @ model.inputs[outputs[place]]).tolist()
            ratios = blocks.ratios[drawn, blocks.classes[block, place - window]] if classes else 1
            noise = np.mean(np.log1p(np.exp(scores))[drawn] * np.asarray(ratios))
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
        (FusedSkipGram, torch.float32, 16, 1, 3e-7),
        (FusedSkipGram, torch.float32, 100, 5, 3e-7),
        (FusedSkipGram, torch.float32, 37, 12, 5e-7),
        (FusedSkipGram, torch.float32, 150, 2, 3e-7),
    ],
)
@pytest.mark.parametrize("classes", [0, 3])
def test_the_update_is_the_gradient_of_the_loss(kind, dtype, dim, window, tolerance, classes):
    model, blocks = random_problem(dim=dim, window=window, dtype=dtype, classes=classes)
    before = model.clone()
    rate = 0.02 / dim  # so low that no row is damped
    exact = SkipGram(window, 5, 8, CPU, torch.float64)
    expected = gradients(lambda leaves: exact.loss(leaves, blocks) * blocks.token_count, model)
    kind(window, 5, 8, CPU, dtype).descend(model, blocks, rate)
    for side, gradient in zip(("inputs", "outputs"), expected, strict=True):
        step = -rate * gradient
        assert step.abs().max() > 500 * tolerance
        moved = getattr(model, side).double() - getattr(before, side).double()
        torch.testing.assert_close(moved, step, atol=tolerance, rtol=0)


@pytest.mark.parametrize("kind", [SkipGram, FusedSkipGram])
def test_a_row_that_fills_a_step_is_damped_and_the_others_are_not(kind):
    model, blocks = random_problem(words=2000, count=8, dtype=torch.float32)
    blocks = replace(blocks, centres=blocks.centres.index_fill(1, torch.arange(12), 7))
    before = model.clone()
    exact = SkipGram(5, 5, 8, CPU, torch.float64)
    gradient, _ = gradients(lambda leaves: exact.loss(leaves, blocks) * blocks.token_count, model)
    kind(5, 5, 8, CPU).descend(model, blocks, 0.025)
    moved = (model.inputs - before.inputs).double()
    shares = moved.norm(dim=1) / (0.025 * gradient.norm(dim=1))
    assert shares[7] < 0.1
    assert shares.nanmedian() == pytest.approx(1, abs=1e-4)
    assert torch.cosine_similarity(moved[7], -gradient[7], dim=0) > 0.9999
    assert (before.outputs.double() @ moved[7]).abs().max() < MOST_SCORE_CHANGE


@pytest.mark.parametrize("dim", [20, 32])
def test_the_kernel_follows_pytorch_over_many_steps_on_any_number_of_threads(dim, kernel_parts):
    start, blocks = random_problem(600, dim, count=150, dtype=torch.float32, classes=2)
    frozen = torch.arange(600) % 5 == 0
    reference = start.clone()
    SkipGram(5, 5, 64, CPU).descend(reference, blocks, 0.05, frozen)
    alone = start.clone()
    with own_threads(1):
        FusedSkipGram(5, 5, 64, CPU).descend(alone, blocks, 0.05, frozen)
    shared = start.clone()
    with own_threads(2):
        FusedSkipGram(5, 5, 64, CPU).descend(shared, blocks, 0.05, frozen)
    assert kernel_parts == {1, 2}
    for side in ("inputs", "outputs"):
        assert torch.equal(getattr(alone, side), getattr(shared, side))
        torch.testing.assert_close(
            getattr(alone, side), getattr(reference, side), atol=2e-5, rtol=0
        )
    assert torch.equal(alone.inputs[frozen], start.inputs[frozen])
    assert not torch.allclose(start.inputs, reference.inputs, atol=1e-2)


@pytest.mark.parametrize("dim", range(16, 73))
def test_the_kernel_updates_each_column_once_wherever_its_strips_end(dim):
    start, blocks = random_problem(300, dim, window=1 + dim % 4, count=12, dtype=torch.float32)
    reference, fused = start.clone(), start.clone()
    SkipGram(1 + dim % 4, 5, 8, CPU).descend(reference, blocks, 0.02)
    FusedSkipGram(1 + dim % 4, 5, 8, CPU).descend(fused, blocks, 0.02)
    for side, table in fused.tables().items():
        torch.testing.assert_close(table, reference.tables()[side], atol=2e-5, rtol=0)
        assert (table - start.tables()[side]).abs().amax(dim=0).min() > 1e-2


def test_threads_give_the_same_bytes_where_every_gradient_is_large_and_has_one_sign(kernel_parts):
    start, blocks = random_problem(3, 24, count=4096, dtype=torch.float32)
    blocks = replace(blocks, documents=torch.zeros_like(blocks.documents))
    for table in start.tables().values():
        table.mul_(0.1).add_(3.8)
    models = [start.clone(), start.clone()]
    for threads, model in enumerate(models, 1):
        with own_threads(threads):
            FusedSkipGram(5, 5, 128, CPU).descend(model, blocks, 0.025)
    assert kernel_parts == {1, 2}
    assert torch.equal(models[0].inputs, models[1].inputs)
    assert torch.equal(models[0].outputs, models[1].outputs)
    assert (models[0].inputs - start.inputs).abs().min() > 1e-2


def test_the_small_first_steps_are_not_rounded_away_in_a_window_far_wider_than_the_documents():
    start, blocks = random_problem(300, 100, window=1000, count=8, dtype=torch.float32)
    start.inputs.mul_(1 / 100)
    start.outputs.zero_()
    reference, fused = start.clone(), start.clone()
    SkipGram(1000, 5, 8, CPU).descend(reference, blocks, 0.025)
    FusedSkipGram(1000, 5, 8, CPU).descend(fused, blocks, 0.025)
    assert (fused.outputs - reference.outputs).norm() < 0.01 * reference.outputs.norm()


def test_the_kernel_moves_centres_alone_as_pytorch_does_with_damping():
    start, blocks = random_problem(50, 37, count=200, dtype=torch.float32)
    blocks = replace(
        blocks,
        centres=blocks.centres[:, :2] % 6,
        outputs=blocks.outputs[:, : 11 + SHARED_NEGATIVES].contiguous(),
        documents=blocks.documents[:, :11],
    )
    reference, fused, undamped = start.clone(), start.clone(), start.clone()
    SkipGram(5, 5, 64, CPU, centres=1).descend_centres(reference, blocks, 0.05)
    FusedSkipGram(5, 5, 64, CPU, centres=1).descend_centres(fused, blocks, 0.05)
    FusedSkipGram(5, 5, 1, CPU, centres=1).descend_centres(undamped, blocks, 0.05)
    torch.testing.assert_close(fused.inputs, reference.inputs, atol=1e-5, rtol=0)
    assert not torch.allclose(undamped.inputs, reference.inputs, atol=0.1)
    assert torch.equal(fused.outputs, start.outputs)
