"""What scoring costs: `evaluate` on 400,000 x 300 vectors, and its share of a default sweep."""

import tempfile
import time
from pathlib import Path

import numpy as np

import softdebias
from harness import corpus_parser, measured, print_table, time_calls
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from softdebias.experiment import run, stages
from softdebias.report.terminal import format_results
from softdebias.results import Results
from softdebias.store.json_files import read_json
from softdebias.words.vocabulary import Vocabulary


def timed_sweep(corpus, out):
    parts = [time_calls(run, "record_results"), time_calls(stages, "_curves")]
    started = time.perf_counter()
    sweep = softdebias.sweep(corpus, out, device="cpu")
    total = time.perf_counter() - started
    print(format_results(read_json(out / "results.json", Results)), end="\n\n")
    # Curve points of trainings that ran side by side are all counted in full.
    shares = [f"{sum(times) / total:.1%}" for times in parts]
    print_table(["Default sweep, s", "Scores and reports", "Curves"], [[f"{total:.0f}", *shares]])
    return sweep.vectors("lambda-0").index_to_key


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--out", type=Path, help="keep the sweep here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        words = timed_sweep(arguments.corpus, arguments.out or Path(scratch, "sweep"))
        words += [f"#{row}" for row in range(len(words), 400_000)]
        vectors = np.random.default_rng(0).standard_normal((len(words), 300), np.float32)
        binary = Path(scratch, "v.bin")
        text = Path(scratch, "v.txt")
        write_vectors(binary, Embedding(Vocabulary(words), vectors))
        with text.open("w", encoding="utf-8") as glove:
            row = " %.5f" * 300 + "\n"
            glove.writelines(
                w + row % tuple(v.tolist()) for w, v in zip(words, vectors, strict=True)
            )
        rows = []
        cases = {
            "binary": [binary],
            "text": [text],
            "text against binary": [text, "--baseline", binary],
        }
        for name, files in cases.items():
            seconds, peak, _ = measured("-m", "softdebias", "evaluate", *files)
            rows.append([name, f"{seconds:.0f}", f"{peak:.2f}"])
        print_table(["evaluate, 400,000 x 300", "Seconds", "Peak GB"], rows)


if __name__ == "__main__":
    main()
