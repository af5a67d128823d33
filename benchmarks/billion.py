"""`train` for one epoch on a billion tokens of random text, with a million words."""

import os
import tempfile
from pathlib import Path

import numpy as np

from harness import TOKENISING, measured, print_table, trained_variant
from softdebias.attribute.loading import load_wordset
from zipf import zipf_corpus

WORDS = 1_000_000
TOKENS = 10**9
COPIES = 20
CLASSED_LINES = 40_000


def write_text(path):
    """Gives its number of tokens."""
    pairs = [word for pair in load_wordset().definitional for word in pair]
    words = np.array([*pairs, *(f"w{n:x}" for n in range(len(pairs), WORDS)), "\n"], dtype=object)
    corpus = zipf_corpus(WORDS, round(1.01 * TOKENS / COPIES))
    with path.open("w") as text:
        # A text whose pairs give no direction is refused, so each class gets contexts of its own.
        for number in range(CLASSED_LINES):
            contexts = words[1000 + number % 2 :: 2][number // 2 % 1000 :][:3]
            print(*pairs[number % 2 : 8 : 2], *contexts, file=text)
        text.writelines(" ".join(words[part]) + " " for part in np.array_split(corpus.tokens, 100))
    return int(corpus.counts.sum()) + 7 * CLASSED_LINES


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SOFTDEBIAS_CACHE"] = scratch
        out = Path(scratch, "run")
        tokens = COPIES * write_text(text := Path(scratch, "text"))
        files = [text] * COPIES
        reading, _, reading_memory = measured("-c", TOKENISING, *files)
        flags = ("--out", out, "--lambda", 10, "--epochs", 1, "--device", "cpu")
        whole, peak, memory = measured("-m", "softdebias", "train", *files, *flags)
        training = trained_variant(out)["training_seconds"] / tokens * 1e9
    header = ["M tokens", "Tokenising, s", "Its GB", "Training, ns a token", "Command, s", "Its GB"]
    row = [tokens // 10**6, reading, reading_memory, training, whole, memory, peak]
    print_table([*header, "With mapped files"], [row])


if __name__ == "__main__":
    main()
