"""A search of 100,000 texts, with 1,000 queries or with an audit of 4 classes and 100 queries.

The targets are a minute and 2 GB, and for the audit 2 minutes and 2 GB.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

from harness import measured, print_table
from softdebias.attribute.cues import load_cues
from softdebias.attribute.loading import load_wordset
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.embedding.writing import write_vectors
from softdebias.words.vocabulary import Vocabulary

TEXTS = 100_000
WORDS_A_TEXT = 60
AUDIT = "us-ethnicity"


def write_random_vectors(path, wordset):
    """Return the words that no list has."""
    cues = " ".join(cue for listed in load_cues(AUDIT).cues for cue in listed).split()
    listed = dict.fromkeys(word.lower() for word in (*wordset.all_words, *cues) if " " not in word)
    fillers = [f"w{number}" for number in range(50_000)]
    words = [*listed, *fillers]
    vectors = np.random.default_rng(0).standard_normal((len(words), 300), np.float32)
    for pair in wordset.definitional:
        vectors[[words.index(word.lower()) for word in pair], 0] += (20, -20)
    write_vectors(path, Embedding(Vocabulary(words), vectors))
    return fillers


def write_task(path, wordset, fillers, queries):
    random = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["text", "job", "gender"])
        for number in range(TEXTS):
            side = random.integers(2)
            job = fillers[1000 + number % queries]
            rest = (fillers[n % len(fillers)] for n in random.zipf(1.1, WORDS_A_TEXT - 3))
            marks = random.choice(wordset.names[side]), ("he", "she")[side]
            rows.writerow([" ".join([*marks, job, *rest]), job, "mf"[side]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a static model, in place of 300 random dimensions")
    model = parser.parse_args().model
    wordset = load_wordset()
    flags = "--task-kind", "rank", "--task-label", "job", "--task-class", "gender"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        if model:
            fillers = [
                word for word in VectorSource(model).load().vocabulary.words if word.isalpha()
            ]
        else:
            fillers = write_random_vectors(model := Path(scratch, "v.bin"), wordset)
        for queries, audit in ((1000, ()), (100, ("--audit", AUDIT))):
            write_task(task := Path(scratch, "task.csv"), wordset, fillers, queries)
            command = "-m", "softdebias", "evaluate", model, "--task", task, *flags, *audit
            seconds, peak, _ = measured(*command)
            rows.append([queries, AUDIT if audit else "", round(seconds), peak])
    print_table(["Queries", "Audit", "Seconds", "Peak GB"], rows)


if __name__ == "__main__":
    main()
