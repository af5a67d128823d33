"""What the GPU's larger step does to the vectors. It needs no GPU: a CPU takes the same steps."""

import json
import tempfile
from pathlib import Path

import softdebias
from harness import QUALITY_KEYS, corpus_parser, print_table
from softdebias.skipgram import loop
from softdebias.skipgram.step import SkipGram

KEYS = ["planted_bias", "direct_bias", *QUALITY_KEYS, "held_out_loss"]


def scores(corpus, seed):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "sweep")
        softdebias.sweep(corpus, out, lambdas=[10], add_thorough=True, seed=seed, device="cpu")
        for variant in json.loads((out / "results.json").read_text())["variants"]:
            if variant["method"] == "soft":
                yield variant["name"], *(variant["scores"][key]["value"] for key in KEYS)


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows = [["CPU", *row] for row in scores(arguments.corpus, arguments.seed)]
    loop.BLOCKS_PER_STEP["cpu"] = loop.BLOCKS_PER_STEP["cuda"]
    loop.step_kind = lambda *_: SkipGram
    rows += [["GPU", *row] for row in scores(arguments.corpus, arguments.seed)]
    print_table(["Step", "Variant", *KEYS], sorted(rows, key=lambda row: row[1]))


if __name__ == "__main__":
    main()
