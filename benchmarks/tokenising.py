"""Tokenising a corpus that is not in the cache."""

import os
import tempfile
import time
from statistics import median

from harness import corpus_parser
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus

REPEATS = 3


def tokens_a_second(corpus):
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SOFTDEBIAS_CACHE"] = cache
        started = time.perf_counter()
        tokens = load_corpus([corpus], Config()).facts.tokens_read
        return tokens / (time.perf_counter() - started)


def main():
    corpus = corpus_parser(__doc__).parse_args().corpus
    speed = median(tokens_a_second(corpus) for _ in range(REPEATS))
    print(f"{speed / 1e6:.1f}M tokens a second")


if __name__ == "__main__":
    main()
