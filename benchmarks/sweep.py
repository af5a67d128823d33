"""Whole sweeps as a user runs them, in turns with an earlier commit's. Run it on an idle machine.

Further options go to the second sweep, and must name its --task.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import corpus_parser, print_table

ROOT = Path(__file__).parents[1]
WHOLE = "The default sweep"
SCORING = "Its scores and reports"
TASK = "Scores and reports, with 3 seeds and `--task`"


def timed_sweep(source, scratch, corpus, *options):
    """The seconds of all of it, and of what follows the last training."""
    out = Path(scratch, "out")
    command = [sys.executable, "-m", "softdebias", "sweep", corpus, "--out", out, "--device", "cpu"]
    variables = {
        "PYTHONPATH": str(source / "trainer"),
        "SOFTDEBIAS_CACHE": f"{scratch}/{source.name}",
    }
    started = time.time()
    subprocess.run([*command, *options], env=os.environ | variables, stdout=sys.stderr, check=True)
    ended = time.time()
    trained = max(path.stat().st_mtime for path in out.glob("*/seed-*/vectors.bin"))
    shutil.rmtree(out)
    return ended - started, ended - trained


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--against", default="e1d11c3", help="a commit")
    parser.add_argument("--repeats", type=int, default=1)
    arguments, task = parser.parse_known_args()
    corpus = arguments.corpus
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", arguments.against], cwd=ROOT)
        subprocess.run(["tar", "-xC", earlier], input=archive, check=True)
        sources = [Path(earlier), ROOT]
        seconds = {name: ([], []) for name in [WHOLE, SCORING, *[TASK] * bool(task)]}
        for source in sources:  # so that both have compiled and tokenised
            timed_sweep(source, scratch, corpus, "--epochs", "1", "--lambdas", "10")
        for turn in [0, 1] * arguments.repeats:
            whole, scoring = timed_sweep(sources[turn], scratch, corpus)
            seconds[WHOLE][turn].append(whole)
            seconds[SCORING][turn].append(scoring)
        for turn in [0, 1] * arguments.repeats * bool(task):
            options = "--seeds", "3", "--epochs", "1", *task
            seconds[TASK][turn].append(timed_sweep(sources[turn], scratch, corpus, *options)[1])
    rows = []
    for name, (before, now) in seconds.items():
        ratios = ", ".join(f"{ours / theirs:.2f}" for theirs, ours in zip(before, now, strict=True))
        rows.append([name, f"{median(before):.0f}", f"{median(now):.0f}", ratios])
    print_table(["", f"{arguments.against}, s", "Now, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
