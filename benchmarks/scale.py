"""Time per token and memory on a corpus, and on ten copies of it with the same vocabulary."""

import os
import shutil
import tempfile
from pathlib import Path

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


def main():
    corpus, rows = corpus_parser(__doc__).parse_args().corpus, []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SOFTDEBIAS_CACHE"] = scratch
        text, timing = Path(scratch, "text"), Path(scratch, "timing")
        with open_bytes(Path(corpus)) as source, text.open("wb") as plain:
            shutil.copyfileobj(source, plain)
        for copies, epochs in ((1, 3), (10, 1)):
            files, min_count, out = [text] * copies, 5 * copies, Path(scratch, str(copies))
            *_, counting_memory = measured("-c", TOKENISE, timing, min_count, *files)
            tokens, seconds = map(float, timing.read_text().split())
            flags = ("--out", out, "--epochs", epochs, "--min-count", min_count, "--device", "cpu")
            *_, training_memory = measured("-m", "softdebias", "train", *files, *flags)
            per_token = trained_variant(out)["training_seconds"] / (tokens * epochs) * 1e9
            counting = [f"{tokens / seconds / 1e6:.1f}", f"{counting_memory:.2f}"]
            rows.append(
                [f"{tokens / 1e6:.0f}M", *counting, f"{per_token:.0f}", f"{training_memory:.2f}"]
            )
    header = ["Tokens", "Tokenising, M tokens/s", "Its GB", "Training, ns/token", "Its GB"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
