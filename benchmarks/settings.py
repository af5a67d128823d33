"""Quality against gensim: on text at many settings, from pretrained vectors, and on sequences."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from gensim.models import Word2Vec

from harness import corpus_parser, gensim_run, print_table, write_tokens
from sequences import baskets, walks
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.sources import Sentences
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import DivergedError
from softdebias.geometry import unit
from softdebias.methods.training.pretrained import joined
from softdebias.metrics.quality import QualityTests
from softdebias.skipgram.loop import Trainer
from softdebias.skipgram.step import Model
from softdebias.threads import own_threads
from softdebias.words.vocabulary import Vocabulary

CPU = torch.device("cpu")
TEXT = [
    {},
    {"window": 10, "negatives": 15},
    {"window": 30},
    {"negatives": 30},
    {"window": 2, "negatives": 2},
    {"subsample": 0},
    {"window": 15, "negatives": 10, "subsample": 1e-5},
    {"learning_rate": 0.1},
    {"window": 8, "negatives": 15, "dim": 20},
    {"window": 8, "negatives": 15, "dim": 300, "lines": 8000},
    {"window": 20, "negatives": 20, "subsample": 0, "lines": 3000},
    {"window": 100, "negatives": 100, "lines": 300},
]
START_LINES = 13_000
WALKING = {"window": 10, "dim": 64, "epochs": 1}
SEQUENCES = {
    "walks, degree 2": (partial(walks, 2), WALKING),
    "walks, degree 8": (partial(walks, 8), WALKING),
    "walks, degree 4, with hubs": (partial(walks, 4, hubs=True), WALKING | {"subsample": 0}),
    "walks, 200 nodes": (partial(walks, 4, nodes=200, rounds=10), WALKING),
    "baskets of 6": (partial(baskets, 6), {"window": 50, "dim": 64}),
    "baskets of 30": (partial(baskets, 30, tokens=300_000), {"window": 50, "dim": 64}),
    "baskets of 10, with repeats": (partial(baskets, 10, repeats=True), {"dim": 64}),
}


def ours(corpus, config, pretrained=None):
    words = len(corpus.vocabulary)
    start = None
    if pretrained:
        corpus, start = joined(corpus, pretrained, "The start")
    trainer = Trainer(corpus, config, CPU, start=start)
    state = trainer.initial_state(0)
    try:
        list(trainer.train(state))
    except DivergedError:
        return None
    return Model(state.model.inputs[:words], state.model.outputs[:words])


def theirs(corpus, config, pretrained=None):
    with tempfile.TemporaryDirectory() as scratch:
        model = gensim_run(write_tokens(corpus, scratch), config, 1, pretrained)[1]
    rows = np.array([model.wv.key_to_index[word] for word in corpus.vocabulary.words])
    return Model(*(torch.from_numpy(table[rows]) for table in (model.wv.vectors, model.syn1neg)))


def load(lines, options):
    config = Config(**{"epochs": 2} | options)
    return load_corpus(Sentences(lines), config), config


def head(path, count):
    with Path(path).open(encoding="utf-8") as lines:
        return list(islice(lines, count))


def similarities(corpus, units):
    found = QualityTests(corpus.vocabulary).similarity(units)
    return [score.value or "" for score in found.values()]


def compare(corpus, config, score, pretrained=None):
    """The held-out loss and the scores, each as ours and then gensim's."""
    columns = []
    for train in (ours, theirs):
        if (model := train(corpus, config, pretrained)) is None:
            columns.append(["diverged"] * 3)
            continue
        loss = Trainer(corpus, config, CPU).held_out_loss(model)
        columns.append([loss, *score(corpus, unit(model.inputs.numpy()))])
    return [value for pair in zip(*columns, strict=False) for value in pair]


def text_row(path, settings):
    options = dict(settings)
    lines = head(path, options.pop("lines", 30_000))
    name = ", ".join(f"{key} {value:g}" for key, value in settings.items()) or "defaults"
    return [name, *compare(*load(lines, options), similarities)]


def start_row(path, name):
    """`cbow` and `own` are trained on the lines that follow those to go on with."""
    lines = head(path, 2 * START_LINES)
    if name == "cbow":
        cbow = Word2Vec([line.lower().split() for line in lines[START_LINES:]], workers=1).wv
        pretrained = Embedding(Vocabulary(cbow.index_to_key), cbow.vectors)
    elif name == "own":
        other, config = load(lines[START_LINES:], {"epochs": 5})
        pretrained = Embedding(other.vocabulary, ours(other, config).inputs.numpy())
    else:
        pretrained = VectorSource(name).load_for_scoring()
    corpus, config = load(lines[:START_LINES], {"dim": pretrained.vectors.shape[1]})
    return [Path(name).name, *compare(corpus, config, similarities, pretrained)]


def sequence_row(name):
    generate, options = SEQUENCES[name]
    lines, task = generate()

    def score(corpus, units):
        return [task(corpus.vocabulary.rows, units)]

    return [name, *compare(*load(lines, options | {"min_count": 1}), score)]


def on_one_thread(row, case):
    with own_threads(1):
        return row(case)


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--pretrained", nargs="+", default=[], help="more vectors to start from")
    arguments = parser.parse_args()
    starts = ["cbow", "own", *arguments.pretrained]
    tables = [
        ("Settings", ["WordSim", "SimLex"], partial(text_row, arguments.corpus), TEXT),
        ("Start", ["WordSim", "SimLex"], partial(start_row, arguments.corpus), starts),
        ("Sequences", ["Task"], sequence_row, SEQUENCES),
    ]
    with ProcessPoolExecutor() as pool:
        for title, scores, row, cases in tables:
            header = [cell for score in ("Held-out loss", *scores) for cell in (score, "gensim")]
            print_table([title, *header], list(pool.map(partial(on_one_thread, row), cases)))


if __name__ == "__main__":
    main()
