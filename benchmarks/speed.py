"""Training speed and quality against gensim's corpus_file skip-gram. Run it on an idle machine."""

import tempfile
import time
from pathlib import Path
from statistics import median

import torch

import softdebias
from harness import (
    QUALITY_KEYS,
    corpus_parser,
    gensim_run,
    measured,
    print_table,
    trained_variant,
    write_tokens,
)
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.training.device import training_threads
from softdebias.training.loop import Trainer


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
        tokens_file = write_tokens(corpus, scratch)

        rows = []
        for threads in arguments.threads:
            our_epoch(corpus, threads)  # compiles the kernel
            times = [
                (gensim_run(tokens_file, Config(epochs=1), threads)[0], our_epoch(corpus, threads))
                for _ in range(arguments.repeats)
            ]
            theirs, ours = map(median, zip(*times, strict=True))
            speed = f"{corpus.counts.sum() / ours / 1e6:.2f}"
            rows.append([threads, f"{theirs:.1f}", f"{ours:.1f}", speed, f"{theirs / ours:.1f}"])
        print_table(
            ["Threads", "gensim, s/epoch", "softdebias, s/epoch", "M tokens/s", "Ratio"], rows
        )

        seconds, model = gensim_run(tokens_file, Config(), most)
        scores = softdebias.evaluate(model.wv)["vectors"]["scores"]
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
