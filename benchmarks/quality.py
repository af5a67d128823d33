"""Quality after 5 epochs, against gensim's skip-gram on the same tokens and settings."""

import os
import tempfile

import softdebias
from harness import QUALITY_KEYS, corpus_parser, gensim_run, print_table, write_tokens
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--dims", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--without-gensim", action="store_true", help="it takes ten times as long")
    arguments = parser.parse_args()
    rows = []
    for dim in arguments.dims:
        trained = {"softdebias": softdebias.train(arguments.corpus, lambda_=0, dim=dim)}
        if not arguments.without_gensim:
            with tempfile.TemporaryDirectory() as scratch:
                tokens = write_tokens(load_corpus([arguments.corpus], Config()), scratch)
                trained["gensim"] = gensim_run(tokens, Config(dim=dim), os.cpu_count())[1].wv
        for name, vectors in trained.items():
            scores = softdebias.evaluate(vectors)["vectors"]["scores"]
            rows.append([name, dim, *(scores[key]["value"] for key in QUALITY_KEYS)])
    print_table(["Trainer", "Dimensions", *QUALITY_KEYS], rows)


if __name__ == "__main__":
    main()
