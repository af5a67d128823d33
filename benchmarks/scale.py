"""Time per token and memory on a corpus, and on ten copies of it with the same vocabulary."""

import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import torch

from harness import corpus_parser, measured, print_table
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.files.reading import open_bytes
from softdebias.training.device import training_threads
from softdebias.training.loop import Trainer

COPIES = (1, 10)
TOKENISE = """
import sys, time
from pathlib import Path
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
started = time.perf_counter()
facts = load_corpus(sys.argv[3:], Config(min_count=int(sys.argv[2]))).facts
Path(sys.argv[1]).write_text(f"{facts.tokens_read} {time.perf_counter() - started}")
"""


def tokenising_and_memory(text, copies, scratch):
    files, min_count = [text] * copies, 5 * copies
    timing, out = Path(scratch, "timing"), Path(scratch, f"run-{copies}")
    *_, counting_memory = measured("-c", TOKENISE, timing, min_count, *files)
    tokens, seconds = map(float, timing.read_text().split())
    flags = ("--out", out, "--epochs", 1, "--min-count", min_count, "--device", "cpu")
    *_, training_memory = measured("-m", "softdebias", "train", *files, *flags)
    return tokens / 1e6, tokens / seconds / 1e6, counting_memory, training_memory


def nanoseconds_a_token(text):
    """The sizes train on equally many tokens, a stride each in turn, so that drift hits both."""
    states, strides, tokens = [], [], []
    for copies in COPIES:
        config = Config(min_count=5 * copies, epochs=max(COPIES) // copies)
        corpus = load_corpus([str(text)] * copies, config)
        trainer = Trainer(corpus, config, torch.device("cpu"))
        next(trainer.train(trainer.initial_state(0)))  # compiles the kernel
        states.append(trainer.initial_state(0))
        strides.append(trainer.train(states[-1]))
        tokens.append(corpus.facts.tokens_read * config.epochs)
    seconds = [0.0] * len(COPIES)
    while min(progress := [state.position.progress for state in states]) < 1:
        behind, started = progress.index(min(progress)), time.perf_counter()
        next(strides[behind])
        seconds[behind] += time.perf_counter() - started
    return [spent / count * 1e9 for spent, count in zip(seconds, tokens, strict=True)]


def measure(text):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SOFTDEBIAS_CACHE"] = scratch
        rows = [tokenising_and_memory(text, copies, scratch) for copies in COPIES]
        with training_threads(os.cpu_count()):
            times = nanoseconds_a_token(text)
    return [(*row[:-1], spent, row[-1]) for row, spent in zip(rows, times, strict=True)]


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "text")
        with open_bytes(Path(arguments.corpus)) as source, text.open("wb") as plain:
            shutil.copyfileobj(source, plain)
        runs = [measure(text) for _ in range(arguments.repeats)]
    rows = [list(map(median, zip(*size, strict=True))) for size in zip(*runs, strict=True)]
    header = ["M tokens", "Tokenising, M tokens/s", "Its GB", "Training, ns/token", "Its GB"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
