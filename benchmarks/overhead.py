"""Where training's time goes: the step, building batches, and the penalty."""

import time

import torch

from harness import corpus_parser, print_table, time_calls
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.training.device import available_cores, training_threads
from softdebias.training.loop import Trainer
from zipf import tracked_penalty, zipf_corpus


def profile(corpus, config, until):
    """Shares of the time while the penalty is on. Timing inside one run keeps out drift."""
    device = torch.device("cpu")
    trainer, penalty = Trainer(corpus, config, device), tracked_penalty(corpus, device)
    state = trainer.initial_state(0)
    next(trainer.train(state, [penalty]))  # compiles the kernel

    timed = ((trainer.skipgram, "descend"), (trainer._source, "shard"), (penalty, "act"))
    parts = [time_calls(owner, name) for owner, name in timed]
    started = time.perf_counter()
    list(trainer.train(state, [penalty], until=until))
    total = time.perf_counter() - started
    shares = [sum(durations) / total for durations in parts]
    return [f"{share:.1%}" for share in (*shares, 1 - sum(shares))]


def main():
    corpus = load_corpus([corpus_parser(__doc__).parse_args().corpus], Config())
    with training_threads(available_cores()):
        rows = [[f"{len(corpus.vocabulary):,} x 100", *profile(corpus, Config(), 0.4)]]
        # The start of a long run, on random text.
        large = zipf_corpus(1_000_000, 16_000_000)
        rows.append(["1,000,000 x 300", *profile(large, Config(dim=300, epochs=100), 0.015)])
    print_table(["Vocabulary x dimension", "Step", "Batches", "Penalty", "Rest"], rows)


if __name__ == "__main__":
    main()
