"""The commands and their flags. Training flags come from the config's fields."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from msgspec import inspect as types

from softdebias.cli.help import ShowAll, is_for_a_first_job
from softdebias.config import GROUPS
from softdebias.config.options import Option, flag_of, options_of
from softdebias.release import VERSION

_VECTORS = "word2vec, GloVe, fastText or gensim vectors; a model's folder; or hf:NAME"
_OUT = ".bin is word2vec binary, .txt and .vec text, and .gz compresses; or a model's folder"
# Listed here, since reading the table of methods would make --help import numpy.
_METHODS = "neutralize (recommended), hard, blind, pca, leace, inlp or double-hard"
_PICKLE = "open gensim's own files, which can run code"
_DROP = "drop rows whose keys repeat, are not text, or cannot be written"
_VERBOSE = "also print the full tables, and list coverage"
_COVERAGE = "also print how much of each word list was found"


def build_parser() -> argparse.ArgumentParser:
    """Build the parser of all commands."""
    parser = argparse.ArgumentParser(
        prog="softdebias",
        description="Train word embeddings under a bias penalty, and compare with hard debiasing.",
        epilog="Start with: softdebias demo",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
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
    demo.add_argument("--out", **_folder())

    usage = "CORPUS... [options]"
    example = "corpus.txt"
    _add_training(command("train", "train one debiased embedding", usage, example), "train")
    summary = "train several lambdas, and compare them with post-hoc debiasing"
    example = "text8 --out runs/text8 --lambdas 1,10 --seeds 3"
    _add_training(command("sweep", summary, usage, example), "sweep")

    example = "debiased.bin --baseline original.bin"
    evaluate = _reading(command("evaluate", "score any vectors", "VECTORS [options]", example))
    evaluate("--baseline", metavar="VECTORS", help="the vectors before debiasing")
    evaluate("--verbose", action="store_true", help=_COVERAGE)
    evaluate("--json", action="store_true", help="print every score, as JSON")
    help_text = "exit with 3 unless this holds, as in 'direct_bias<0.01'; repeatable"
    evaluate("--require", action="append", default=[], metavar="CONDITION", help=help_text)

    summary = "show how words lean, and their neighbours"
    usage = "VECTORS [WORD...] [options]"
    inspect = _reading(command("inspect", summary, usage, "hard.bin nurse --baseline glove.txt"))
    inspect("asked", nargs="*", metavar="WORD", help="with none, the most leaning words")
    inspect("--baseline", metavar="VECTORS", help="the vectors before debiasing")
    inspect("--count", type=_count, default=15, metavar="N", help="words a class (default: 15)")
    inspect("--json", action="store_true", help="print JSON")

    summary = "compare any vectors with a baseline, as a sweep does"
    usage = "BASELINE NAME=VECTORS... [options]"
    example = "a.bin,b.bin mine=a2.bin,b2.bin --posthoc hard --out runs/mine"
    parser_of_compare = command("compare", summary, usage, example)
    compare = parser_of_compare.add_argument
    compare("baseline", metavar="BASELINE", help="vectors before debiasing; commas part seeds")
    compare("variants", nargs="*", metavar="NAME=VECTORS", help="likewise, after debiasing")
    compare("--out", **_folder())
    compare("--labels-from", metavar="VECTORS", help="another baseline, to say how words leant")
    compare("--verbose", action="store_true", help=_VERBOSE)
    _add_reading(parser_of_compare)

    usage = "VECTORS --method METHOD --out PATH [options]"
    example = "glove.txt --method neutralize --out debiased.bin"
    debias = _reading(command("debias", "debias finished vectors", usage, example))
    debias("--method", required=True, metavar="METHOD", help=_METHODS)
    debias("--out", **_out("PATH", _OUT))
    debias("--k", type=_count, metavar="N", help="directions (default: 1), or inlp's rounds (10)")
    debias("--verbose", action="store_true", help=_COVERAGE)
    debias("--names", action="store_true", help="hard methods: remove the names' direction too")
    help_text = "give each word its old length back (default: on)"
    debias("--keep-lengths", action=argparse.BooleanOptionalAction, default=True, help=help_text)
    debias("--drop-odd-keys", action="store_true", help=_DROP)

    summary = "write a variant of a finished run, with its card"
    example = "runs/text8 --format model2vec --out model"
    parser_of_export = command("export", summary, "DIR [VARIANT] --out PATH [options]", example)
    export = parser_of_export.add_argument
    export("folder", type=Path, metavar="DIR", help="the folder of a sweep or a comparison")
    export("variant", nargs="?", metavar="VARIANT", help="its name (default: the winner)")
    export("--out", **_out("PATH", _OUT))
    export("--seed", type=int, metavar="N", help="which of its seeds (default: the first)")
    export("--allow-pickle", action="store_true", help=_PICKLE)
    export("--drop-odd-keys", action="store_true", help=_DROP)
    _add_options(parser_of_export, "export")

    summary = "write vectors in another format"
    example = "glove.txt --format model2vec --out model"
    convert = _reading(command("convert", summary, "VECTORS --out PATH [options]", example))
    convert("--out", **_out("PATH", _OUT))
    convert("--drop-odd-keys", action="store_true", help=_DROP)

    summary = "study what removing principal components does"
    example = "glove.txt word2vec.bin --out runs/study"
    analyze = _reading(command("analyze", summary, "VECTORS... [options]", example), "+")
    analyze("--out", **_folder())
    analyze("--verbose", action="store_true", help=_COVERAGE)
    analyze("--k", type=_count, default=10, metavar="N", help="components to go to (default: 10)")

    summary = "suggest more exempt words, in a word-set file to review"
    usage = "VECTORS --out FILE [options]"
    example = "glove.txt --out words.toml"
    widen = _reading(command("widen", summary, usage, example))
    widen("--out", **_out("FILE", "a new word-set file"))
    widen("--count", type=_count, default=300, metavar="N", help="most words to add (default: 300)")

    summary = "rebuild the report from stored results"
    example = "runs/demo --quality-budget 0.02"
    report = command("report", summary, "DIR [options]", example).add_argument
    report("folder", type=Path, metavar="DIR", help="the folder of a finished run")
    report("--quality-budget", metavar="X", help="judge again, and store the new verdict")
    report("--verbose", action="store_true", help=_VERBOSE)
    return parser


def with_values_attached(argv: Sequence[str]) -> list[str]:
    """Join --missing to a value such as -1,NA, which argparse would take for a flag."""
    joined: list[str] = []
    for argument in argv:
        if joined[-1:] == ["--missing"] and not re.match("--[a-z]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _count(text: str) -> int:
    """Parse a flag's value as a whole number of 1 or more."""
    if not text.isdecimal() or not 1 <= int(text) <= 10**12:
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


def _out(metavar: str, text: str) -> dict[str, Any]:
    """Return the argparse settings of a required --out."""
    return {"required": True, "type": Path, "metavar": metavar, "help": text}


def _folder() -> dict[str, Any]:
    """Return the argparse settings of an --out folder that may be left out."""
    text = "a new folder (default: one under runs/)"
    return {"type": Path, "metavar": "DIR", "help": text}


def _reading(parser: argparse.ArgumentParser, nargs: str | None = None) -> Callable[..., object]:
    """Add the arguments of a command on finished vectors, and return the function to add more."""
    parser.add_argument("vectors", nargs=nargs, metavar="VECTORS", help=_VECTORS)
    _add_reading(parser)
    return parser.add_argument


def _add_reading(parser: argparse.ArgumentParser) -> None:
    """Add the flags for reading vectors, and the command's options from the config."""
    add = parser.add_argument
    add("--limit", type=_count, metavar="N", help="read only the first N words")
    add("--allow-pickle", action="store_true", help=_PICKLE)
    _add_options(parser, parser.prog.split()[-1])


def _add_training(parser: argparse.ArgumentParser, command: str) -> None:
    """Add the arguments of `train` or `sweep`."""
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="files, folders, - (standard input) or text8")
    add("--out", **_folder())
    add("--config", type=Path, metavar="FILE", help="a TOML file of options; flags override it")
    add("--resume", action="store_true", help="go on with the run in --out")
    add("--verbose", action="store_true", help=_VERBOSE)
    _add_options(parser, command)


def _add_options(parser: argparse.ArgumentParser, command: str) -> None:
    """Add a flag for each of the command's config options. Only --help-all shows the rarer ones."""
    groups = {title: parser.add_argument_group(title) for title in GROUPS}
    further = {}
    for key, option in options_of(command).items():
        if option.is_function:
            continue
        settings = _flag_settings(option)
        flag = groups[option.group].add_argument(
            flag_of(key), default=argparse.SUPPRESS, **settings
        )
        if not is_for_a_first_job(key, command):
            further[flag] = flag.help
            flag.help = argparse.SUPPRESS
    if further:
        text = f"show all options: {len(further)} more"
        parser.add_argument("--help-all", action=ShowAll, const=further, nargs=0, help=text)


def _flag_settings(option: Option) -> dict[str, Any]:
    """Return the argparse settings of an option's flag.

    Values stay text here: the config checks them, as it does those from a file.
    """
    default = option.field.default
    metavar = option.metavar
    settings: dict[str, Any] = {}
    match option.kind:
        case types.BoolType():
            settings["action"] = argparse.BooleanOptionalAction
            default = {True: "on", False: "off"}.get(default)
        case types.DictType():
            settings["action"] = "append"
            default = None
        case types.VarTupleType() if option.repeats:
            settings["action"] = "append"
            default = None
        case types.VarTupleType():
            default = ",".join(f"{item:g}" for item in default or ()) or None
        case types.LiteralType(values=values):
            metavar = "|".join(map(str, values))
        case types.IntType():
            metavar = "N"
        case types.FloatType():
            default = f"{default:g}"
            metavar = "X"
    if metavar:
        settings["metavar"] = metavar
    default = option.default_text or default
    return settings | {"help": option.help + ("" if default is None else f" (default: {default})")}
