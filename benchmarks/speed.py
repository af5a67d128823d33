"""Training speed and quality against gensim's corpus_file skip-gram. Run it on an idle machine."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import torch
from gensim.models import Word2Vec

import softdebias
from harness import QUALITY_KEYS, corpus_parser, measured, print_table, trained_variant
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.training.device import training_threads
from softdebias.training.loop import Trainer


def gensim_run(tokens_file, threads, epochs):
    config = Config()
    model = Word2Vec(
        sg=1,
        vector_size=config.dim,
        window=config.window,
        negative=config.negatives,
        sample=config.subsample,
        alpha=config.learning_rate,
        min_count=1,  # the file holds only the words that we keep
        workers=threads,
    )
    model.build_vocab(corpus_file=tokens_file)
    started = time.perf_counter()
    model.train(corpus_file=tokens_file, total_words=model.corpus_total_words, epochs=epochs)
    return time.perf_counter() - started, model.wv


def our_epoch(corpus, threads):
    with training_threads(threads):
        started = time.perf_counter()
        trainer = Trainer(corpus, Config(epochs=1), torch.device("cpu"))
        list(trainer.train(trainer.initial_state(0)))
        return time.perf_counter() - started


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    corpus, most = load_corpus([arguments.corpus], Config()), max(arguments.threads)
    with tempfile.TemporaryDirectory() as scratch:
        tokens_file = str(Path(scratch, "tokens.txt"))
        words = np.array([*corpus.vocabulary.words, "\n"], dtype=object)
        Path(tokens_file).write_text(" ".join(words[corpus.tokens]), encoding="utf-8")

        rows = []
        for threads in arguments.threads:
            our_epoch(corpus, threads)  # compiles the kernel
            times = [
                (gensim_run(tokens_file, threads, 1)[0], our_epoch(corpus, threads))
                for _ in range(arguments.repeats)
            ]
            theirs, ours = map(median, zip(*times, strict=True))
            speed = f"{corpus.counts.sum() / ours / 1e6:.2f}"
            rows.append([threads, f"{theirs:.1f}", f"{ours:.1f}", speed, f"{theirs / ours:.1f}"])
        print_table(
            ["Threads", "gensim, s/epoch", "softdebias, s/epoch", "M tokens/s", "Ratio"], rows
        )

        seconds, vectors = gensim_run(tokens_file, most, Config().epochs)
        scores = softdebias.evaluate(vectors)["vectors"]["scores"]
        rows = [
            ["gensim", f"{seconds:.0f}", *(scores[key]["value"] for key in QUALITY_KEYS), "", ""]
        ]
        for weight in (0, 10):
            out = Path(scratch, str(weight))
            flags = ("--out", out, "--lambda", weight, "--threads", most, "--device", "cpu")
            whole, peak, _ = measured("-m", "softdebias", "train", arguments.corpus, *flags)
            run = trained_variant(out)
            quality = (run[key] for key in QUALITY_KEYS)
            timing = f"{run['training_seconds']:.0f}"
            rows.append([f"lambda {weight}", timing, *quality, f"{whole:.0f}", f"{peak:.2f}"])
        print_table(["5 epochs", "Training, s", *QUALITY_KEYS, "Command, s", "Peak GB"], rows)


if __name__ == "__main__":
    main()
