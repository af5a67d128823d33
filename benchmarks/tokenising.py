"""Tokenising on one thread and on two, in turns."""

import os
import tempfile
import time
from statistics import median

from harness import corpus_parser, print_table
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus

THREADS, REPEATS = (1, 2), 5


def tokens_a_second(files, threads):
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SOFTDEBIAS_CACHE"], started = cache, time.perf_counter()
        tokens = load_corpus(files, Config(threads=threads)).facts.tokens_read
        return tokens / (time.perf_counter() - started) / 1e6


def main():
    corpus, rows = corpus_parser(__doc__).parse_args().corpus, []
    for copies in (1, 5):
        runs = [[tokens_a_second([corpus] * copies, n) for n in THREADS] for _ in range(REPEATS)]
        rows.append([copies, *(f"{median(speeds):.1f}" for speeds in zip(*runs, strict=True))])
    print_table(["Copies", *(f"M tokens/s, {threads} threads" for threads in THREADS)], rows)


if __name__ == "__main__":
    main()
