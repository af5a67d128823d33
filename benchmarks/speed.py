"""Training speed against gensim's corpus_file skip-gram. Run it on an idle machine."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch
from gensim.models import Word2Vec

from harness import corpus_parser, print_table, time_calls, write_tokens
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.methods.training import shrinking
from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES
from softdebias.skipgram.loop import Trainer
from softdebias.threads import own_threads
from zipf import tracked_penalty

CPU = torch.device("cpu")
GENSIM_READS_EVERY = 8  # such line, with the whole vocabulary. Its time is scaled to an epoch.


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def gensim_epoch(corpus, sample, dim, threads):
    model = Word2Vec(sg=1, vector_size=dim, min_count=1, workers=threads)
    model.build_vocab_from_freq(
        dict(zip(corpus.vocabulary.words, corpus.counts.tolist(), strict=True))
    )
    tokens = len(sample.read_text(encoding="utf-8").split())
    spent = seconds(lambda: model.train(corpus_file=str(sample), total_words=tokens, epochs=1))
    return spent * corpus.counts.sum() / tokens


def our_epoch(corpus, dim, threads, shrinks):
    """With the penalty on: seconds, GFLOP/s, and the share outside what runs on all threads."""
    config = Config(dim=dim)
    trainer = Trainer(corpus, config, CPU)
    penalty = tracked_penalty(corpus, CPU)
    state = trainer.initial_state(0)
    shrinks.clear()
    parallel = [
        time_calls(trainer.skipgram, "descend"),
        time_calls(trainer._source, "shard"),
        shrinks,
    ]
    with own_threads(threads):
        spent = seconds(lambda: list(trainer.train(state, [penalty], until=1 / config.epochs)))
    # Three products over a block's whole score matrix, though the kernel skips some of its zeros.
    flops = (
        6 * dim * (CENTRES + 2 * config.window + SHARED_NEGATIVES) * state.position.tokens_trained
    )
    return spent, flops / spent / 1e9, 1 - sum(map(sum, parallel)) / spent


def matrix_product_peak():
    matrix = np.random.default_rng(0).random((2000, 2000), np.float32)
    with own_threads(1):
        return 2 * len(matrix) ** 3 / min(seconds(lambda: matrix @ matrix) for _ in range(5)) / 1e9


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    corpus = load_corpus([arguments.corpus], Config())
    shrinks = time_calls(shrinking, "shrink_rows")
    runs = {(dim, threads): [] for dim in arguments.dims for threads in arguments.threads}
    with tempfile.TemporaryDirectory() as scratch:
        sample = Path(write_tokens(corpus, scratch))
        lines = sample.read_text(encoding="utf-8").splitlines(keepends=True)
        sample.write_text("".join(lines[::GENSIM_READS_EVERY]), encoding="utf-8")
        for threads in arguments.threads:
            our_epoch(corpus, 16, threads, shrinks)  # compiles the kernel
        for _ in range(arguments.repeats):
            for (dim, threads), found in runs.items():
                theirs = gensim_epoch(corpus, sample, dim, threads)
                ours, speed, serial = our_epoch(corpus, dim, threads, shrinks)
                found.append((theirs, ours, speed / threads / matrix_product_peak(), serial))
    rows = []
    for (dim, threads), found in runs.items():
        theirs, ours, peak, serial = map(median, zip(*found, strict=True))
        times = theirs, ours, theirs / ours
        shares = f"{peak:.0%}", f"{serial:.1%}" if threads == 1 else ""
        rows.append([dim, threads, *(f"{value:.1f}" for value in times), *shares])
    times = "gensim, s an epoch", "softdebias, s an epoch"
    print_table(["Dimensions", "Threads", *times, "Ratio", "Share of the peak", "Serial"], rows)


if __name__ == "__main__":
    main()
