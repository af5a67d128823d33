"""`Word2Vec` against gensim's, from a list of sentences to `wv`, and its memory on a stream."""

import time

import gensim

import softdebias
from harness import QUALITY_KEYS, corpus_parser, measured, print_table

STREAMING = """
import sys, softdebias
class Repeated:
    def __iter__(self):
        for _ in range(int(sys.argv[2])):
            yield from map(str.split, open(sys.argv[1], encoding="utf-8"))
softdebias.Word2Vec(Repeated(), min_count=5 * int(sys.argv[2]), epochs=1, workers=2)
"""


def main():
    corpus = corpus_parser(__doc__).parse_args().corpus
    rows = []
    for times in (1, 3):
        _, _, unmapped = measured("-c", STREAMING, corpus, times)
        rows.append([times, unmapped])
    print_table(["Copies of the corpus", "Peak GB, without mapped files"], rows)

    sentences = list(gensim.models.word2vec.LineSentence(corpus))
    rows = []
    for name, kind in (("softdebias", softdebias.Word2Vec), ("gensim", gensim.models.Word2Vec)):
        started = time.perf_counter()
        vectors = kind(sentences, sg=1, epochs=5, workers=2).wv
        seconds = time.perf_counter() - started
        scores = softdebias.evaluate(vectors)["vectors"]["scores"]
        rows.append([name, seconds, *(scores[key]["value"] for key in QUALITY_KEYS)])
    print_table(["Class", "Seconds", *QUALITY_KEYS], rows)


if __name__ == "__main__":
    main()
