"""Time per token and memory on a corpus, and on ten copies of it with the same vocabulary."""

import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

from harness import corpus_parser, measured, print_table, trained_variant
from softdebias.files import open_bytes

TOKENISE = """
import sys, time
from pathlib import Path
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
started = time.perf_counter()
facts = load_corpus(sys.argv[3:], Config(min_count=int(sys.argv[2]))).facts
Path(sys.argv[1]).write_text(f"{facts.tokens_read} {time.perf_counter() - started}")
"""


def measure(text, copies, epochs):
    files, min_count = [text] * copies, 5 * copies
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SOFTDEBIAS_CACHE"] = scratch
        timing, out = Path(scratch, "timing"), Path(scratch, "run")
        *_, counting_memory = measured("-c", TOKENISE, timing, min_count, *files)
        tokens, seconds = map(float, timing.read_text().split())
        flags = ("--out", out, "--epochs", epochs, "--min-count", min_count, "--device", "cpu")
        *_, training_memory = measured("-m", "softdebias", "train", *files, *flags)
        per_token = trained_variant(out)["training_seconds"] / (tokens * epochs) * 1e9
    return tokens / 1e6, tokens / seconds / 1e6, counting_memory, per_token, training_memory


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "text")
        with open_bytes(Path(arguments.corpus)) as source, text.open("wb") as plain:
            shutil.copyfileobj(source, plain)
        # In turns, so that a slow spell of the machine hits both sizes.
        runs = [(measure(text, 1, 5), measure(text, 10, 1)) for _ in range(arguments.repeats)]
    rows = [list(map(median, zip(*size, strict=True))) for size in zip(*runs, strict=True)]
    header = ["M tokens", "Tokenising, M tokens/s", "Its GB", "Training, ns/token", "Its GB"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
