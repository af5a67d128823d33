"""Every way to get the bias direction, at lambda 10."""

import tempfile
from itertools import product

import softdebias
from harness import QUALITY_KEYS, corpus_parser, print_table, trained_variant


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
            settings = {"lambda_": 10, "epochs": arguments.epochs} | options
            softdebias.train(arguments.corpus, out, **settings)
            run = trained_variant(out)
        bias = ("direct_bias", "weat_mean/terms/gap", "weat_mean/names/gap")
        scores = (run[key] for key in (*bias, "control_pairs", *QUALITY_KEYS))
        rows.append([name, run.get("penalised/direct_bias", ""), *scores])
    header = ["Direction", "Penalised", "Own", "Terms gap", "Names gap", "Control pairs"]
    print_table([*header, "WordSim", "SimLex", "Analogies"], rows)


if __name__ == "__main__":
    main()
