"""What `evaluate` costs on 400,000 x 300 vectors, with a corpus's words first."""

import tempfile
from pathlib import Path

import numpy as np

from harness import corpus_parser, measured, print_table
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from softdebias.words.vocabulary import Vocabulary


def main():
    corpus = load_corpus([corpus_parser(__doc__).parse_args().corpus], Config())
    with tempfile.TemporaryDirectory() as scratch:
        words = list(corpus.vocabulary.words)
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
