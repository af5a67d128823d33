"""Every way to get the bias direction, at lambda 10."""

import tempfile
from itertools import product

import numpy as np

import softdebias
from harness import corpus_parser, print_table, trained_variant
from softdebias.results import QUALITY_KEYS
from softdebias.subspace import fit_subspace, unit
from softdebias.wordsets.loading import load_wordset


def bias_by_control_pairs(vectors):
    """Direct bias against a direction from pairs that training never used."""
    words = load_wordset()
    pairs = np.array([vectors[list(p)] for p in words.control if all(w in vectors for w in p)])
    neutral = unit(vectors[[word for word in words.neutral if word in vectors]])
    return float(np.abs(neutral @ fit_subspace(pairs).components[0]).mean())


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("reference", help="pretrained vectors")
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()
    sources = {"warm-up": None, "reference": arguments.reference}
    runs = {"no penalty": {"lambda_": 0}}
    for source, after, direction in product(
        sources, ("continue", "restart"), ("tracked", "frozen")
    ):
        options = {"reference": sources[source], "after_warmup": after, "direction": direction}
        runs[f"{source}, {after}, {direction}"] = options
    for name in (
        "warm-up, continue, frozen",
        "warm-up, restart, frozen",
        "reference, continue, frozen",
    ):
        runs[f"{name}, pairs not held"] = runs[name] | {"hold_pairs": False}
    runs["warm-up, continue, tracked, k = 2"] = {"k": 2}

    rows = []
    for name, options in runs.items():
        with tempfile.TemporaryDirectory() as out:
            vectors = softdebias.train(arguments.corpus, out, epochs=arguments.epochs, **options)
            run = trained_variant(out)
        bias = [
            run.get("penalised/direct_bias", ""),
            run["direct_bias"],
            bias_by_control_pairs(vectors),
        ]
        others = ("weat_mean/terms/gap", "control_pairs", *QUALITY_KEYS)
        rows.append([name, *bias, *(run[key] for key in others)])
    header = ["Direction", "Penalised", "Own", "Control", "Terms gap", "Control pairs"]
    print_table([*header, "WordSim", "SimLex", "Analogies"], rows)


if __name__ == "__main__":
    main()
