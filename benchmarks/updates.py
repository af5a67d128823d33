"""`Word2Vec` against gensim's class in a service: a first training, then many small updates.

The targets are twice gensim's time, a direct bias of 0.01, and quality within 0.01 of gensim's.
"""

import re
import time
import warnings
from collections import Counter
from itertools import chain, islice
from pathlib import Path
from statistics import fmean, median

import gensim

import softdebias
from harness import QUALITY_KEYS, corpus_parser, print_table

BIAS_KEYS = ["direct_bias", "weat_mean/names/gap"]  # no method forces the second
FIRST_SENTENCES = 120_000
SENTENCES_AN_UPDATE = 100
CLASSES = {"softdebias": softdebias.Word2Vec, "gensim": gensim.models.Word2Vec}


def sentences_of(corpus):
    with Path(corpus).open(encoding="utf-8") as lines:
        for line in lines:
            yield from filter(None, (re.findall(r"\w+", one) for one in line.lower().split(". ")))


def vocabulary(sentences, size):
    """Return counts for `size` words. Rare items that no text has make up for any that lack."""
    counts = Counter(chain.from_iterable(sentences)).most_common(size)
    counts = {word: count for word, count in counts if count >= 5}
    return counts | {f"item{n * 7919 % 1_000_003}": 5 for n in range(size - len(counts))}


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[30_000, 300_000])
    parser.add_argument("--updates", type=int, default=200)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    sentences = sentences_of(arguments.corpus)
    first = list(islice(sentences, FIRST_SENTENCES))
    batches = [list(islice(sentences, SENTENCES_AN_UPDATE)) for _ in range(arguments.updates)]
    rows = []
    for size in arguments.words:
        models = {name: kind(sg=1, workers=arguments.workers) for name, kind in CLASSES.items()}
        for model in models.values():
            model.build_vocab_from_freq(vocabulary(first, size))
            model.train(first, total_examples=len(first), epochs=3)
        times = {name: [] for name in models}
        for batch in batches:
            for name, model in models.items():
                started = time.perf_counter()
                model.train(batch, total_examples=len(batch), epochs=1)
                times[name].append(1000 * (time.perf_counter() - started))
        for name, model in models.items():
            scores = softdebias.evaluate(model.wv)["vectors"]["scores"]
            values = (scores[key]["value"] for key in (*BIAS_KEYS, *QUALITY_KEYS))
            milliseconds = (f"{average(times[name]):.1f}" for average in (median, fmean))
            rows.append([f"{size:,}", name, *milliseconds, *values])
    print_table(["Words", "Class", "Median ms", "Mean ms", *BIAS_KEYS, *QUALITY_KEYS], rows)


if __name__ == "__main__":
    main()
