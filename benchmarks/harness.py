"""What the benchmarks share."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

import numpy as np
import psutil
from gensim.models import Word2Vec

QUALITY_KEYS = ["wordsim353", "simlex999", "analogies"]
TOKENISING = """
import sys
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.threads import own_threads
with own_threads(None):
    load_corpus(sys.argv[1:], Config())
"""


def corpus_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus")
    return parser


def print_table(header, rows):
    """As Markdown, ready for the docs."""
    for cells in chain([header, ["---"] * len(header)], rows):
        texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("| " + " | ".join(texts) + " |", flush=True)
    print()


def measured(*arguments):
    """Runs Python. Gives its seconds, and its peak GB of memory with and without mapped files."""
    started = time.perf_counter()
    unmapped = 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            memory = process.memory_info()
            unmapped = max(unmapped, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.05)
        peak = ended[2].ru_maxrss * 1024
        if ended[1]:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode()[-2000:])
    return time.perf_counter() - started, peak / 1e9, unmapped / 1e9


def trained_variant(out):
    """The last variant of a run's results, with its scores as plain numbers."""
    variant = json.loads(Path(out, "results.json").read_text())["variants"][-1]
    return variant | {key: score["value"] for key, score in variant["scores"].items()}


def write_tokens(corpus, folder):
    words = np.array([*corpus.vocabulary.words, "\n"], dtype=object)
    Path(folder, "tokens.txt").write_text(" ".join(words[corpus.tokens]), encoding="utf-8")
    return str(Path(folder, "tokens.txt"))


def gensim_settings(config):
    """The keywords that make gensim train as this config does."""
    return {
        "sg": 1,
        "vector_size": config.dim,
        "window": config.window,
        "negative": config.negatives,
        "sample": config.subsample,
        "alpha": config.learning_rate,
        "min_count": 1,  # the file of `write_tokens` holds only the words that we keep
    }


def gensim_run(tokens_file, config, threads, pretrained=None):
    """The seconds of its corpus_file skip-gram, without building the vocabulary, and the model."""
    model = Word2Vec(**gensim_settings(config), workers=threads)
    model.build_vocab(corpus_file=tokens_file)
    if pretrained:
        for word, vector in zip(pretrained.vocabulary.words, pretrained.vectors, strict=True):
            if word in model.wv:
                model.wv.vectors[model.wv.key_to_index[word]] = vector
    started = time.perf_counter()
    model.train(corpus_file=tokens_file, total_words=model.corpus_total_words, epochs=config.epochs)
    return time.perf_counter() - started, model
