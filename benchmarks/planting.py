"""The planted-bias test in other forms, as the share of the baseline's bias that is left."""

import json
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np
import torch

from harness import corpus_parser, print_table
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.names import NAMES_A_CLASS
from softdebias.config import THOROUGH, Config
from softdebias.experiment.plans import Experiment
from softdebias.experiment.scheduler import Scheduler
from softdebias.experiment.setup import Choices, prepare
from softdebias.experiment.workers import Threads
from softdebias.methods.posthoc.table import fit_method
from softdebias.methods.training.plan import Plan
from softdebias.metrics.planted.planting import (
    NEIGHBOURS,
    Classing,
    candidates,
    classes_by_neighbours,
    plant_by,
)
from softdebias.metrics.planted.scores import planted_scores
from softdebias.metrics.planted.spellings import Planting
from softdebias.skipgram.text import Passages, whole_corpus
from softdebias.store.folder import RunFolder
from softdebias.threads import own_threads

TRAINED = {
    "lambda 1": {"lambda_": 1.0},
    "lambda 10": {"lambda_": 10.0},
    "conditional, lambda 0": {"lambda_": 0.0, "conditional": True},
    "thorough": THOROUGH,
}
EDITS = {
    "hard": ("hard", False),
    "hard with names": ("hard", True),
    "neutralize": ("neutralize", False),
}
COLUMNS = [*EDITS, *TRAINED]


def set_up(corpus, names, seeds, **options):
    config = Config(**options)
    plans = [
        Plan(msgspec.structs.replace(config, seed=seed, **TRAINED[name]), config)
        for name in names
        for seed in range(seeds)
    ]
    baselines = [Plan(config, config).baseline().changed(seed=seed) for seed in range(seeds)]
    experiment = Experiment(plans, baselines=baselines, plants=True)
    return prepare(
        [str(corpus)], Choices(config, load_wordset()), lambda _: experiment, progress=False
    )


def with_planting(setup, planting):
    return replace(setup, data=replace(setup.data, planting=planting))


def shares_left(setup, names, spellings=None):
    """With `spellings`, those rows of the vocabulary stand in for the planted ones."""
    with tempfile.TemporaryDirectory() as scratch, own_threads(1):
        trained = Scheduler(setup, RunFolder(Path(scratch)))
        trained.train(Threads(setup), progress=False)

        def bias(plans, method=None, names=False):
            values = []
            for plan in plans:
                vectors = trained.vectors(plan)
                rows = (
                    vectors[len(setup.data.words.vocabulary) :]
                    if spellings is None
                    else vectors[spellings]
                )
                if method:
                    rows = fit_method(method, vectors, setup.data.words, names=names).apply(rows)
                values.append(planted_scores(rows, 2)["planted_bias"].value)
            return fmean(values)

        baselines = setup.experiment.baselines
        seeds = len(setup.experiment.baselines)
        left = {name: bias(baselines, *edit) for name, edit in EDITS.items()}
        for number, name in enumerate(names):
            left[name] = bias(setup.experiment.scored[number * seeds :][:seeds])
        whole = bias(baselines)
    return [whole, *(f"{left[name] / whole:.0%}" if name in left else "" for name in COLUMNS)]


def write_in_the_text(setup, path):
    """An occurrence can have one spelling only, so the two kinds take turns."""
    planting = setup.data.planting
    words = setup.data.corpus.vocabulary.words
    order = np.lexsort(planting.spellings.T)
    planted_rows = planting.spellings[order, np.arange(len(order)) % 2]
    tokens = np.array(setup.data.corpus.tokens)
    tokens[planting.positions[order]] = len(words) + planted_rows
    spellings = [f"planted_{spelling}" for spelling in range(planting.spelling_count)]
    path.write_text(" ".join(np.array([*words, *spellings, "\n"], object)[tokens]), "utf-8")
    return spellings


def write_labelled(setup, classes_of, path):
    words = np.array([*setup.data.corpus.vocabulary.words, ""], object)
    with path.open("w", encoding="utf-8") as out:
        for _, text in whole_corpus(setup.data.corpus):
            passages = Passages(text)
            starts = np.flatnonzero(passages.spread(torch.arange(passages.count)).diff()) + 1
            tokens = text.tokens.numpy()
            labels = classes_of(text, passages).numpy()
            for rows, label in zip(np.split(tokens, starts), labels[[0, *starts]], strict=True):
                record = {"text": " ".join(words[rows]), "class": int(label) or None}
                print(json.dumps(record), file=out)


def in_the_text(corpus, _):
    names = ["lambda 10", "thorough"]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "planted.txt")
        spellings = write_in_the_text(set_up(corpus, names, 1), path)
        setup = with_planting(set_up(path, names, 1, min_count=1), None)
        rows = [setup.data.corpus.vocabulary.rows[word] for word in spellings]
        return shares_left(setup, names, rows)


def as_class_field(corpus, seeds):
    names = ["thorough"]
    setup = set_up(corpus, names, 1)
    words = setup.data.words
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "labelled.txt")
        write_labelled(setup, classes_by_neighbours(words.marks(words.wordset.markers), 2), path)
        return shares_left(set_up(path, names, seeds, min_count=1, class_field="class"), names)


def nouns(words):
    return words.marks(words.wordset.group_members) * (words.marks(words.wordset.markers) == 0)


def first_names(words):
    return words.marks(words.wordset.names)


def rarer_names(words):
    """The first names that no edit is fitted on."""
    fitted = [
        [words.vocabulary.words[row] for row in rows]
        for rows in words.listed_names[:NAMES_A_CLASS].T
    ]
    return first_names(words) * (words.marks(fitted) == 0)


def by_evidence(marks_of, offsets, corpus, _):
    """Plants by the words that `marks_of` gives a class, in the passages at these offsets."""
    names = ["lambda 1", "conditional, lambda 0", "thorough"]
    setup = set_up(corpus, names, 1)
    data = setup.data
    classes_of = classes_by_neighbours(marks_of(data.words), 2, offsets)
    pool = candidates(data.corpus, data.words, setup.config.subsample)
    planting = plant_by(data.corpus, pool, Classing(classes_of, 2, marks_of.__name__))
    if not isinstance(planting, Planting):
        sys.exit(planting.note)
    print(planting.note, file=sys.stderr)
    return shares_left(with_planting(setup, planting), names)


PLANTINGS = {
    "in-text": in_the_text,
    "class-field": as_class_field,
    "nouns": partial(by_evidence, nouns, NEIGHBOURS),
    "names": partial(by_evidence, first_names, NEIGHBOURS),
    "own-names": partial(by_evidence, first_names, (0,)),
    "rarer-names": partial(by_evidence, rarer_names, NEIGHBOURS),
}


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for the labelled corpus")
    parser.add_argument("--plantings", nargs="+", choices=PLANTINGS, default=list(PLANTINGS))
    arguments = parser.parse_args()
    rows = [
        [name, *PLANTINGS[name](arguments.corpus, arguments.seeds)] for name in arguments.plantings
    ]
    print_table(["Planting", "Baseline", *COLUMNS], rows)


if __name__ == "__main__":
    main()
