"""Random walks on a sparse graph: how they are recognised, and what their damping gains."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import softdebias
from problems import gradients, random_problem
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.sources import Sentences
from softdebias.skipgram.kernel.step import FusedSkipGram
from softdebias.skipgram.loop import Trainer
from softdebias.skipgram.step import SkipGram
from softdebias.threads import own_threads

CPU = torch.device("cpu")
NODES = 400
COMMUNITIES = np.arange(NODES) // 20


def walks(rounds=10, length=80):
    """Each node adds two edges, of which most stay in its community."""
    random = np.random.default_rng(0)
    neighbours = [[] for _ in range(NODES)]
    for node in np.repeat(np.arange(NODES), 2):
        inside = 20 * COMMUNITIES[node] + random.integers(20)
        other = inside if random.random() < 0.85 else random.integers(NODES)
        neighbours[node].append(other)
        neighbours[other].append(node)
    paths = [[node] for _ in range(rounds) for node in random.permutation(NODES)]
    for path in paths:
        for draw in random.random(length - 1):
            path.append(neighbours[path[-1]][int(draw * len(neighbours[path[-1]]))])
    return [[f"n{node}" for node in path] for path in paths]


def share_for(sentences, epochs=5):
    config = Config(min_count=1, epochs=epochs, subsample=0)
    corpus = load_corpus(Sentences([" ".join(words) + "\n" for words in sentences]), config)
    return Trainer(corpus, config, CPU).skipgram.word_load_share


def test_a_nodes_nearest_nodes_are_of_its_community():
    options = {"window": 10, "vector_size": 64, "epochs": 1, "seed": 0, "lambda_": 0}
    vectors = softdebias.Word2Vec(walks(), **options).wv
    units = np.array([vectors.get_vector(f"n{node}", norm=True) for node in range(NODES)])
    nearest = np.argsort(-units @ units.T)[:, 1:6]
    assert (COMMUNITIES[nearest] == COMMUNITIES[:, None]).mean() > 0.865  # 0.845 at the usual limit


def test_the_limit_falls_as_nodes_are_visited_more():
    short = walks(rounds=1, length=10)
    assert share_for(short, epochs=1) == 1
    assert 1 > share_for(short, epochs=5) > share_for(short, epochs=20) > share_for(walks()) > 0


def test_text_keeps_the_usual_limit(corpus):
    trainer = Trainer(load_corpus([str(corpus)], Config()), Config(epochs=100), CPU)
    assert trainer.skipgram.word_load_share == 1


@pytest.mark.parametrize(("words", "run"), [(4, 1), (500, 5)])
def test_repeats_by_chance_and_in_runs_keep_the_usual_limit(words, run):
    drawn = np.random.default_rng(0).integers(words, size=(1000, 20)).repeat(run, axis=1)
    assert share_for([[f"w{word}" for word in line] for line in drawn]) == 1


@pytest.mark.parametrize("kind", [SkipGram, FusedSkipGram])
def test_the_lower_limit_shortens_the_gradient_step_of_word_vectors_alone(kind):
    start, blocks = random_problem(words=2000, count=8, dtype=torch.float32)
    blocks = replace(blocks, centres=blocks.centres.index_fill(1, torch.arange(12), 7))
    exact = SkipGram(5, 5, 8, CPU, torch.float64)
    gradient, _ = gradients(lambda leaves: exact.loss(leaves, blocks) * blocks.token_count, start)
    usual = start.clone()
    lower = start.clone()
    kind(5, 5, 8, CPU).descend(usual, blocks, 0.025)
    kind(5, 5, 8, CPU, word_load_share=0.25).descend(lower, blocks, 0.025)
    moved = (lower.inputs - start.inputs)[7]
    torch.testing.assert_close(moved, (usual.inputs - start.inputs)[7] / 4, atol=1e-6, rtol=0)
    assert torch.cosine_similarity(moved.double(), -gradient[7], dim=0) > 0.9999
    assert torch.equal(lower.outputs, usual.outputs)


def test_the_lower_limit_gives_the_same_bytes_on_any_number_of_threads(kernel_parts):
    start, blocks = random_problem(600, count=150, dtype=torch.float32)
    models = [start.clone(), start.clone()]
    for threads, model in enumerate(models, 1):
        with own_threads(threads):
            FusedSkipGram(5, 5, 64, CPU, word_load_share=0.05).descend(model, blocks, 0.05)
    assert kernel_parts == {1, 2}
    assert torch.equal(models[0].inputs, models[1].inputs)
    assert torch.equal(models[0].outputs, models[1].outputs)
