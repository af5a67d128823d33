"""Quality against gensim on a grid of settings, on the start of a corpus."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from harness import corpus_parser, gensim_run, print_table, write_tokens
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.sources import Sentences
from softdebias.errors import DivergedError
from softdebias.evaluation.quality import QualityTests
from softdebias.geometry.subspace import unit
from softdebias.training.device import training_threads
from softdebias.training.loop import Trainer
from softdebias.training.skipgram import Model

GRID = [
    {},
    {"window": 10, "negatives": 15},
    {"window": 30},
    {"negatives": 30},
    {"window": 2, "negatives": 2},
    {"subsample": 0},
    {"window": 15, "negatives": 10, "subsample": 1e-5},
    {"learning_rate": 0.1},
    {"window": 8, "negatives": 15, "dim": 20},
    {"window": 8, "negatives": 15, "dim": 300, "lines": 8000},
    {"window": 20, "negatives": 20, "subsample": 0, "lines": 3000},
    {"window": 100, "negatives": 100, "lines": 300},
]


def load(path, settings):
    config = Config(**{"epochs": 2} | {k: v for k, v in settings.items() if k != "lines"})
    with Path(path).open(encoding="utf-8") as lines:
        return load_corpus(Sentences(islice(lines, settings.get("lines", 30_000))), config), config


def scores(corpus, config, model):
    loss = Trainer(corpus, config, torch.device("cpu")).held_out_loss(model)
    found = QualityTests(corpus.vocabulary).similarity(unit(model.inputs.numpy()))
    return [loss, *(score.value or "" for score in found.values())]


def theirs(corpus, config):
    with tempfile.TemporaryDirectory() as scratch:
        model = gensim_run(write_tokens(corpus, scratch), config, 1)[1]
    rows = np.array([model.wv.key_to_index[word] for word in corpus.vocabulary.words])
    tables = (torch.from_numpy(table[rows]) for table in (model.wv.vectors, model.syn1neg))
    return scores(corpus, config, Model(*tables))


def ours(corpus, config):
    trainer = Trainer(corpus, config, torch.device("cpu"))
    try:
        list(trainer.train(state := trainer.initial_state(0)))
    except DivergedError:
        return ["diverged"] * 3
    return scores(corpus, config, state.model)


def row(path, settings):
    with training_threads(1):
        both = zip(ours(*load(path, settings)), theirs(*load(path, settings)), strict=True)
    name = ", ".join(f"{key} {value:g}" for key, value in settings.items()) or "defaults"
    return [name, *(value for pair in both for value in pair)]


def main():
    path = corpus_parser(__doc__).parse_args().corpus
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(partial(row, path), GRID))
    header = ["Held-out loss", "gensim", "WordSim", "gensim", "SimLex", "gensim"]
    print_table(["Settings", *header], rows)


if __name__ == "__main__":
    main()
