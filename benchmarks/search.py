"""The ranking test on 100,000 texts and 1,000 queries. The target is a minute and 2 GB."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from harness import measured, print_table
from softdebias.attribute.loading import load_wordset
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from softdebias.words.vocabulary import Vocabulary

TEXTS = 100_000
QUERIES = 1_000
WORDS_A_TEXT = 60


def main():
    random = np.random.default_rng(0)
    wordset = load_wordset()
    listed = dict.fromkeys(word.lower() for word in wordset.all_words if " " not in word)
    fillers = [f"w{number}" for number in range(50_000)]
    words = [*listed, *fillers]
    vectors = random.standard_normal((len(words), 300), np.float32)
    for pair in wordset.definitional:
        vectors[[words.index(word.lower()) for word in pair], 0] += (20, -20)
    with tempfile.TemporaryDirectory() as scratch:
        write_vectors(path := Path(scratch, "v.bin"), Embedding(Vocabulary(words), vectors))
        with (task := Path(scratch, "task.csv")).open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["text", "job", "gender"])
            for number in range(TEXTS):
                side = random.integers(2)
                job = fillers[1000 + number % QUERIES]
                rest = (fillers[n % len(fillers)] for n in random.zipf(1.1, WORDS_A_TEXT - 3))
                marks = random.choice(wordset.names[side]), ("he", "she")[side]
                rows.writerow([" ".join([*marks, job, *rest]), job, "mf"[side]])
        flags = "--task-kind", "rank", "--task-label", "job", "--task-class", "gender"
        seconds, peak, _ = measured("-m", "softdebias", "evaluate", path, "--task", task, *flags)
    print_table(
        ["evaluate, 300 dimensions", "Seconds", "Peak GB"], [["rank", round(seconds), peak]]
    )


if __name__ == "__main__":
    main()
