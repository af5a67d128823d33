"""How often the verdict finds a difference between trainings that differ only in their seed."""

import tempfile
from pathlib import Path

import numpy as np
import torch

from harness import corpus_parser, print_table
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.geometry import unit
from softdebias.metrics.planted.planting import plant
from softdebias.metrics.planted.scores import planted_scores
from softdebias.metrics.planted.spellings import PlantedRows, Planting
from softdebias.metrics.quality import QualityTests
from softdebias.results import HARD, SOFT, AttributeNames, Results, Variant
from softdebias.skipgram.loop import Trainer
from softdebias.threads import own_threads
from softdebias.variant_names import Step
from softdebias.verdict.judging import judge

CPU = torch.device("cpu")
LAMBDAS = (0, 0.1, 1, 10, 100)  # plain trainings pose as these variants of the default sweep


def write_part(lines, tokens, place, path):
    """Write about `tokens` tokens of consecutive lines. `place`, from 0 to 1, says which."""
    ends = np.cumsum([len(line.split()) for line in lines])
    first, last = np.searchsorted(ends, place * (ends[-1] - tokens) + np.array([0, tokens]))
    path.write_text("".join(lines[first:last]), "utf-8")


def scored_trainings(path, count):
    """Return the scores of plain trainings, or none if no bias can be planted in the text."""
    config = Config()
    corpus = load_corpus([str(path)], config)
    planting = plant(corpus, match_words(load_wordset(), corpus.vocabulary), config.subsample)
    if not isinstance(planting, Planting):
        return []
    quality = QualityTests(corpus.vocabulary, {})
    trainer = Trainer(corpus, config, CPU, extra=PlantedRows(planting, config, CPU))
    found = []
    for seed in range(count):
        list(trainer.train(state := trainer.initial_state(seed)))
        vectors = unit(state.model.inputs.numpy()[: len(corpus.vocabulary)])
        found.append(planted_scores(state.model.extra_rows.numpy(), 2) | quality.scores(vectors))
    return found


def verdict_of(variants):
    record = {"versions": {}, "inputs": [], "corpus": None, "coverage": {}, "classes": 2}
    record |= {"command": "compare", "attribute": AttributeNames.of(load_wordset())}
    return judge(Results(config={"quality_budget": 0.01}, variants=variants, **record))


def outcomes(trainings):
    """Return whether the planted bias is clear, a winner is named, and a tie is missed."""
    variants = [
        Variant(name=f"lambda-{value}", method=SOFT, lambda_=value, seed=0, scores=scores)
        for value, scores in zip(LAMBDAS, trainings, strict=True)
    ]
    verdict = verdict_of(variants)
    hard = Variant(name=HARD, method=HARD, steps=(Step(HARD),), seed=0, scores=trainings[-1])
    answer = verdict_of([*variants[:-1], hard]).penalty_against_hard
    return bool(verdict.deciding), bool(verdict.winner), answer in ("better", "worse")


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--millions", type=float, nargs="+", default=[1, 2, 5], help="of tokens")
    parser.add_argument("--parts", type=int, default=4, help="of the corpus, for each size")
    parser.add_argument("--sweeps", type=int, default=5, help="on each part")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    with Path(arguments.corpus).open(encoding="utf-8") as text:
        lines = list(text)

    def row(millions):
        counts = np.zeros(3, int)
        for place in np.linspace(0, 1, arguments.parts):
            with tempfile.TemporaryDirectory() as scratch, own_threads(arguments.threads):
                write_part(lines, millions * 1e6, place, path := Path(scratch, "part.txt"))
                trainings = scored_trainings(path, arguments.sweeps * len(LAMBDAS))
            for first in range(0, len(trainings), len(LAMBDAS)):  # sweeps share no training
                counts += outcomes(trainings[first : first + len(LAMBDAS)])
        return [f"{millions:g}M", arguments.parts * arguments.sweeps, *counts]

    header = ["Tokens", "Sweeps", "A clear planted bias", "A winner", "Not tied with hard"]
    print_table(header, map(row, arguments.millions))


if __name__ == "__main__":
    main()
