"""The commands and their flags. Training flags come from the config's fields."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec import inspect as types

from softdebias.config.loading import COMMAND_KEYS, OPTIONS, Option

METHODS = ("pca", "hard", "leace", "inlp", "double-hard")
_GROUPS = {
    "common options": "lambda lambdas seeds epochs dim seed threads device words preset",
    "comparison": "vary quality_budget pca_ks sembias",
    "corpus": "encoding text_field keep_case pretokenized min_count holdout",
    "skip-gram": "window negatives subsample learning_rate exchange_every",
    "bias direction": "warmup k after_warmup direction hold_pairs reference",
    "beyond projection": "decorrelation refit swap swap_names",
}
_METAVARS = {
    **dict.fromkeys(("words", "sembias"), "FILE"),
    **dict.fromkeys(("lambdas", "pca_ks"), "LIST"),
    **dict.fromkeys(("device", "encoding", "text_field"), "NAME"),
    "reference": "VECTORS",
    "vary": "OPTION=LIST",
}
_VECTORS = "word2vec, GloVe, fastText or gensim vectors, plain or compressed"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"softdebias {version('softdebias')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="softdebias",
        description="Train word embeddings under a bias penalty, and compare with hard debiasing.",
        epilog="Start with: softdebias demo",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, usage: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            usage=f"softdebias {name} {usage}",
            epilog=f"example:\n  softdebias {name} {example}",
            prog=f"softdebias {name}",
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, 2, 30),
            allow_abbrev=False,
        )

    demo = command("demo", "run a small sweep, offline", "[--out DIR]", "--out runs/first")
    demo.add_argument("--out", type=Path, metavar="DIR", help="a new folder (default: runs/demo)")

    usage = "CORPUS... --out DIR [options]"
    example = "corpus.txt --out runs/one --lambda 10"
    _add_training(command("train", "train one debiased embedding", usage, example), "train")
    summary = "train several lambdas, and compare them with post-hoc debiasing"
    example = "text8 --out runs/text8 --lambdas 1,10 --seeds 3"
    _add_training(command("sweep", summary, usage, example), "sweep")

    example = "debiased.bin --baseline original.bin"
    evaluate = command("evaluate", "score any vectors", "VECTORS [options]", example)
    evaluate.add_argument("vectors", metavar="VECTORS", help=_VECTORS)
    evaluate.add_argument("--baseline", metavar="VECTORS", help="the vectors before debiasing")
    evaluate.add_argument("--json", action="store_true", help="print every score, as JSON")
    evaluate.add_argument("--sembias", type=Path, metavar="FILE", help=OPTIONS["sembias"].help)
    _add_reading(evaluate)

    usage = "VECTORS --method METHOD --out FILE [options]"
    example = "glove.txt --method hard --out hard.bin"
    debias = command("debias", "debias finished vectors", usage, example)
    debias.add_argument("vectors", metavar="VECTORS", help=_VECTORS)
    debias.add_argument(
        "--method", required=True, choices=METHODS, metavar="METHOD", help=", ".join(METHODS)
    )
    _add_out(debias, "FILE", ".bin is word2vec binary, .txt and .vec are text; .gz compresses")
    debias.add_argument(
        "--k", type=_count, metavar="N", help="directions (default: 1), or inlp's rounds (10)"
    )
    debias.add_argument(
        "--names", action="store_true", help="hard methods: remove the first names' direction too"
    )
    _add_reading(debias)

    summary = "study what removing principal components does"
    example = "glove.txt word2vec.bin --out runs/study"
    analyze = command("analyze", summary, "VECTORS... --out DIR [options]", example)
    analyze.add_argument("vectors", nargs="+", metavar="VECTORS", help=_VECTORS)
    _add_out(analyze, "DIR", "a new folder")
    analyze.add_argument(
        "--k", type=_count, default=10, metavar="N", help="components to go up to (default: 10)"
    )
    _add_reading(analyze)

    summary = "suggest more exempt words, in a word-set file to review"
    widen = command("widen", summary, "VECTORS --out FILE [options]", "glove.txt --out words.toml")
    widen.add_argument("vectors", metavar="VECTORS", help=_VECTORS)
    _add_out(widen, "FILE", "a new word-set file")
    widen.add_argument(
        "--count", type=_count, default=300, metavar="N", help="most words to add (default: 300)"
    )
    _add_reading(widen)

    report = command("report", "rebuild report.html from stored results", "DIR", "runs/demo")
    report.add_argument("folder", type=Path, metavar="DIR", help="the folder of a finished run")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 10**12:
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


def _add_out(parser: argparse.ArgumentParser, metavar: str, text: str) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar=metavar, help=text)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--words", type=Path, metavar="FILE", help=OPTIONS["words"].help)
    parser.add_argument("--limit", type=_count, metavar="N", help="read only the first N words")
    parser.add_argument(
        "--allow-pickle", action="store_true", help="open gensim's own files, which can run code"
    )


def _add_training(parser: argparse.ArgumentParser, command: str) -> None:
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="files or folders, - for standard input, or text8",
    )
    _add_out(parser, "DIR", "a new folder for the vectors, results and logs")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a TOML file of options; flags override it"
    )
    parser.add_argument("--resume", action="store_true", help="go on with the run in DIR")
    for title, keys in _GROUPS.items():
        group = parser.add_argument_group(title)
        for key in keys.split():
            if key in COMMAND_KEYS[command]:
                group.add_argument(OPTIONS[key].flag, **_flag_settings(OPTIONS[key]))


def _flag_settings(option: Option) -> dict[str, Any]:
    """Values stay text here: the config checks them, as it does those from a file."""
    settings: dict[str, Any] = {"dest": option.key, "default": argparse.SUPPRESS}
    default = option.default
    if isinstance(option.kind, types.BoolType):
        settings["action"], default = argparse.BooleanOptionalAction, "on" if default else "off"
    elif isinstance(option.kind, types.LiteralType):
        settings["metavar"] = "|".join(map(str, option.kind.values))
    else:
        fallback = "N" if isinstance(option.kind, types.IntType) else "X"
        settings["metavar"] = _METAVARS.get(option.key, fallback)
    if option.key == "vary":
        settings["action"], default = "append", None
    if isinstance(default, tuple | float):
        default = ",".join(
            f"{item:g}" for item in (default if isinstance(default, tuple) else [default])
        )
    return settings | {"help": option.help + ("" if default is None else f" (default: {default})")}
