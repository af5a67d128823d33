"""Training speed on a GPU, with the penalty on, on random text.

It needs only torch and numpy. From a checkout: PYTHONPATH=trainer python benchmarks/gpu.py
"""

import time
from statistics import median
from types import SimpleNamespace

import torch

from softdebias.skipgram.loop import Trainer
from zipf import tracked_penalty, zipf_corpus

DEFAULTS = {"epochs": 5, "window": 5, "negatives": 5, "subsample": 1e-3, "learning_rate": 0.025}


def tokens_per_second(corpus, config):
    device = torch.device("cuda")
    penalty = tracked_penalty(corpus, device)
    trainer = Trainer(corpus, config, device)
    state = trainer.initial_state(0)
    torch.cuda.synchronize()
    started = time.perf_counter()
    list(trainer.train(state, [penalty]))
    torch.cuda.synchronize()
    return config.epochs * corpus.counts.sum() / (time.perf_counter() - started)


def main():
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA GPU.")
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    for word_count, length, dim in ((77_000, 17_000_000, 100), (1_000_000, 50_000_000, 300)):
        corpus = zipf_corpus(word_count, length)
        speed = median(
            tokens_per_second(corpus, SimpleNamespace(dim=dim, **DEFAULTS)) for _ in range(3)
        )
        print(f"{word_count:,} words x {dim}: {speed / 1e6:.1f}M tokens a second")


if __name__ == "__main__":
    main()
