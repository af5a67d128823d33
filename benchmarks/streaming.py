"""The memory of `Word2Vec` on sentences that stream from disk."""

from harness import corpus_parser, measured, print_table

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


if __name__ == "__main__":
    main()
