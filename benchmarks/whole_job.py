"""Whole processes as a user runs them, in turns with an earlier commit's. Use an idle machine.

Each starts with a compiled kernel and an empty token cache, on 2 cores.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import TOKENISING, corpus_parser, print_table

ROOT = Path(__file__).parents[1]
CORES = 2
# Reading the list and importing come before the clock, which runs from the constructor to `wv`.
FROM_A_LIST = """
import sys, time, gensim
from {} import Word2Vec
sentences = list(gensim.models.word2vec.LineSentence(sys.argv[1]))
started = time.perf_counter()
Word2Vec(sentences, sg=1, epochs=5, workers=2)
print(time.perf_counter() - started)
"""


def run(source, *arguments):
    """Run Python with this source tree. Return its seconds, its CPU seconds and its output."""
    with tempfile.TemporaryDirectory() as scratch:
        variables = os.environ | {"PYTHONPATH": f"{source}/trainer", "SOFTDEBIAS_CACHE": scratch}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        variables["CUDA_VISIBLE_DEVICES"] = ""
        before = os.times()
        started = time.perf_counter()
        command = [sys.executable, *arguments]
        done = subprocess.run(command, env=variables, cwd=scratch, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        after = os.times()
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return seconds, sum(after[2:4]) - sum(before[2:4]), done.stdout


def one_thread_share(seconds, cpu_seconds):
    """Return the share of the CPU time that one core ran alone. Waiting for a disk counts too."""
    return (CORES * seconds - cpu_seconds) / (CORES - 1) / cpu_seconds


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--against", default="a447892", help="a commit")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-gensim", action="store_true", help="its class takes minutes")
    arguments = parser.parse_args()
    corpus = str(Path(arguments.corpus).absolute())
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    train = "-m", "softdebias", "train", corpus
    jobs = {
        "`demo`": ("-m", "softdebias", "demo"),
        "`train`, one epoch": (*train, "--epochs", "1"),
        "Tokenising": ("-c", TOKENISING, corpus),
    }
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", arguments.against], cwd=ROOT)
        subprocess.run(["tar", "-xC", earlier], input=archive, check=True)
        for source in (earlier, ROOT):  # so that both have compiled
            run(source, *jobs["`demo`"])

        def row(name):
            turns = [
                [run(source, *jobs[name])[0] for source in (earlier, ROOT)]
                for _ in range(arguments.repeats)
            ]
            ratios = ", ".join(f"{now / before:.2f}" for before, now in turns)
            return [name, *(f"{median(times):.1f}" for times in zip(*turns, strict=True)), ratios]

        print_table(["Job", f"{arguments.against}, s", "Now, s", "Ratios"], map(row, jobs))
    seconds, cpu_seconds, _ = run(ROOT, *train)
    share = one_thread_share(seconds, cpu_seconds)
    print(f"The default `train` takes {seconds:.0f} s, with {share:.1%} of its CPU time serial.")
    seconds = run(ROOT, "-m", "softdebias", "sweep", corpus)[0]
    print(f"The default `sweep` takes {seconds:.0f} s.", flush=True)
    ours = float(run(ROOT, "-c", FROM_A_LIST.format("softdebias"), corpus)[2])
    print(f"`Word2Vec` from a list takes {ours:.1f} s for 5 epochs.", flush=True)
    if not arguments.no_gensim:
        theirs = float(run(ROOT, "-c", FROM_A_LIST.format("gensim.models"), corpus)[2])
        print(f"gensim's class takes {theirs:.0f} s, which is {theirs / ours:.1f} times as long.")


if __name__ == "__main__":
    main()
