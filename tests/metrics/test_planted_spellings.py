"""Planted spellings learn what a word with the same occurrences would."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from problems import gradients, random_problem
from softdebias.config import Config
from softdebias.corpus.tokens import BOUNDARY
from softdebias.metrics.planted.spellings import PlantedRows, Planting
from softdebias.skipgram.step import Model, SkipGram
from softdebias.skipgram.text import Passages, Text

CPU = torch.device("cpu")


@pytest.mark.parametrize("dim", [12, 20], ids=["PyTorch", "kernel"])
@pytest.mark.parametrize("classes", [0, 2])
def test_a_spellings_step_is_the_gradient_of_a_word_in_its_place(classes, dim):
    model, blocks = random_problem(dim=dim, dtype=torch.float32, classes=classes)
    word = int(blocks.centres.flatten().mode()[0])
    places = torch.nonzero(blocks.centres == word)
    planted = torch.zeros_like(blocks.centres)
    planted[tuple(places.T)] = torch.arange(1, len(places) + 1).int()
    planting = Planting(np.arange(99), 2, np.arange(0), np.array([[0, 2]] * len(places)), "")
    exact = SkipGram(5, 5, 8, CPU, torch.float64)
    expected, _ = gradients(lambda leaves: exact.loss(leaves, blocks) * blocks.token_count, model)

    extended = Model(torch.cat([model.inputs, model.inputs[[word] * 3]]), model.outputs.clone())
    PlantedRows(planting, Config(dim=dim), CPU).descend(
        extended, replace(blocks, tags=planted), 0.01
    )
    moved = (extended.extra_rows - model.inputs[word]).double()
    assert expected[word].abs().max() > 1
    torch.testing.assert_close(
        moved, -0.01 * expected[[word] * 3] * torch.tensor([[1], [0], [1]]), atol=1e-6, rtol=0
    )
    assert torch.equal(extended.outputs, model.outputs)
    assert torch.equal(extended.word_vectors, model.inputs)


def test_a_passage_is_a_line_or_a_piece_of_a_long_one():
    lines = [[], [1] * 3, [], [2] * 512, [3] * 640]
    tokens = np.array([row for line in lines for row in [*line, BOUNDARY]], np.int32)
    passages = Passages(text := Text.of(tokens, CPU, None))
    tally = passages.tally(text.tokens.clamp(min=0), 3).tolist()
    assert tally == [[3, 0, 0], [0, 512, 0], *[[0, 0, 128]] * 5]
