"""Whole epochs against gensim's corpus_file skip-gram, in turns. Run it on an idle machine.

On a CPU with AVX-512, the kernel is also compiled for AVX2 and timed so.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

import llvmlite.binding as llvm
import torch

from harness import corpus_parser, gensim_run, print_table, write_tokens
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.skipgram.loop import Trainer
from softdebias.threads import own_threads
from zipf import tracked_penalty

CPU = torch.device("cpu")
AS_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+prfchw"}


def instruction_sets():
    """Each with the environment in which numba compiles for it."""
    features = llvm.get_host_cpu_features()
    if features.get("avx512f"):
        return {"AVX-512": {}, "AVX2": AS_AVX2}
    return {"AVX2" if features.get("avx2") else llvm.get_host_cpu_name(): {}}


def our_epoch(corpus, dim, threads):
    """Seconds, with the penalty on."""
    config = Config(dim=dim)
    trainer = Trainer(corpus, config, CPU)
    penalty = tracked_penalty(corpus, CPU)
    with own_threads(threads):
        next(trainer.train(trainer.initial_state(0), [penalty]))  # loads or compiles the kernel
        state = trainer.initial_state(0)
        started = time.perf_counter()
        list(trainer.train(state, [penalty], until=1 / config.epochs))
    return time.perf_counter() - started


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only-ours", action="store_true", help="print one epoch's seconds")
    arguments = parser.parse_args()
    corpus = load_corpus([arguments.corpus], Config())
    if arguments.only_ours:
        print(our_epoch(corpus, arguments.dims[0], arguments.threads))
        return
    turns = {(name, dim): [] for name in instruction_sets() for dim in arguments.dims}
    with tempfile.TemporaryDirectory() as scratch:
        tokens = write_tokens(corpus, scratch)
        for dim in arguments.dims * arguments.repeats:
            theirs, _ = gensim_run(tokens, Config(dim=dim, epochs=1), arguments.threads)
            command = [sys.executable, __file__, arguments.corpus, "--only-ours"]
            command += ["--dims", str(dim), "--threads", str(arguments.threads)]
            for name, variables in instruction_sets().items():
                ours = float(subprocess.check_output(command, env=os.environ | variables))
                turns[name, dim].append((theirs, ours, theirs / ours))
    rows = []
    for (name, dim), found in turns.items():
        ratios = [ratio for *_, ratio in found]
        medians = (f"{median(values):.1f}" for values in zip(*found, strict=True))
        rows.append([name, dim, *medians, f"{min(ratios):.1f} to {max(ratios):.1f}"])
    times = "gensim, s an epoch", "softdebias, s an epoch"
    print_table(["Instructions", "Dimensions", *times, "Ratio", "Its range"], rows)


if __name__ == "__main__":
    main()
