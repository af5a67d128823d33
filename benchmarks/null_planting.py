"""Planted bias where none is planted: a coin gives the classes, in runs of several lengths."""

import json
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from harness import corpus_parser, print_table
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.metrics.planted.planting import plant
from softdebias.metrics.planted.scores import planted_scores
from softdebias.metrics.planted.spellings import PlantedRows
from softdebias.skipgram.loop import Trainer

CPU = torch.device("cpu")
RUN_LINES = (1, 30, 300, 1500)


def planted_bias(lines, run_lines, seed, path):
    coins = np.random.default_rng(seed).integers(2, size=len(lines))
    records = ({"text": line, "coin": int(coins[n // run_lines])} for n, line in enumerate(lines))
    path.write_text("\n".join(map(json.dumps, records)))
    config = Config(class_field="coin", epochs=3)
    corpus = load_corpus([str(path)], config)
    planting = plant(corpus, match_words(load_wordset(), corpus.vocabulary), config.subsample)
    trainer = Trainer(corpus, config, CPU, extra=PlantedRows(planting, config, CPU))
    state = trainer.initial_state(seed)
    list(trainer.train(state))
    return planted_scores(state.model.extra_rows.numpy(), 2)["planted_bias"].value


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--lines", type=int, default=20_000)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    with Path(arguments.corpus).open(encoding="utf-8") as text:
        lines = list(islice(text, arguments.lines))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for run_lines in RUN_LINES:
            found = [
                planted_bias(lines, run_lines, seed, Path(scratch, "coins.jsonl"))
                for seed in range(arguments.draws)
            ]
            rows.append([run_lines, np.mean(found), np.std(found, ddof=1) / len(found) ** 0.5])
    print_table(["Lines for each coin", "Planted bias", "Standard error"], rows)


if __name__ == "__main__":
    main()
