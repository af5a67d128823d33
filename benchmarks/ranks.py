"""The quality of one training that several ranks share, against one process."""

import tempfile

from harness import QUALITY_KEYS, corpus_parser, measured, print_table, trained_variant


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4])
    arguments, flags = parser.parse_known_args()
    rows = []
    for ranks in arguments.ranks:
        with tempfile.TemporaryDirectory() as out:
            torchrun = ("-m", "torch.distributed.run", "--master-addr", "127.0.0.1")
            train = ("-m", "softdebias", "train", arguments.corpus, "--out", out)
            measured(*torchrun, "--nproc-per-node", ranks, *train, "--lambda", 10, *flags)
            run = trained_variant(out)
        scores = (run[key] for key in ("direct_bias", *QUALITY_KEYS, "held_out_loss"))
        rows.append([ranks, *scores, f"{run['training_seconds']:.0f}"])
    header = ["Ranks", "Direct bias", "WordSim", "SimLex", "Analogies", "Held-out loss"]
    print_table([*header, "Training, s"], rows)


if __name__ == "__main__":
    main()
