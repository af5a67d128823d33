"""The fast updates against float64 autograd, and the loss against its definition."""

import math

import numpy as np
import pytest
import torch

from problems import gradients, random_problem
from softdebias.training.batches import CENTRES, SHARED_NEGATIVES
from softdebias.training.device import training_threads
from softdebias.training.kernel import FusedSkipGram
from softdebias.training.skipgram import SkipGram

CPU = torch.device("cpu")


@pytest.mark.parametrize("classes", [0, 3])
def test_the_loss_is_skip_gram_with_negative_sampling(classes):
    window, negatives = 3, 4
    model, blocks, _ = random_problem(window=window, count=2, classes=classes)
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
        (FusedSkipGram, torch.float32, 16, 1, 2e-5),
        (FusedSkipGram, torch.float32, 100, 5, 2e-5),
        (FusedSkipGram, torch.float32, 37, 12, 2e-5),
        (FusedSkipGram, torch.float32, 150, 2, 2e-5),
    ],
)
@pytest.mark.parametrize("classes", [0, 3])
def test_the_update_is_the_gradient_of_the_loss(kind, dtype, dim, window, tolerance, classes):
    model, blocks, damping = random_problem(dim=dim, window=window, dtype=dtype, classes=classes)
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
    start, blocks, damping = random_problem(words=600, count=150, dtype=torch.float32, classes=2)
    reference, ends = start.clone(), [start.clone() for _ in range(2)]
    SkipGram(5, 5, 64, CPU).descend(reference, blocks, 0.01, damping)
    for threads, model in enumerate(ends, 1):
        with training_threads(threads):
            FusedSkipGram(5, 5, 64, CPU).descend(model, blocks, 0.01, damping)
    assert torch.equal(ends[0].inputs, ends[1].inputs)
    assert torch.equal(ends[0].outputs, ends[1].outputs)
    torch.testing.assert_close(ends[0].inputs, reference.inputs, atol=1e-5, rtol=0)
    assert not torch.allclose(start.inputs, reference.inputs, atol=1e-2)
