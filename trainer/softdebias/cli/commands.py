"""What each command prints. Only training imports torch, so the others start quickly."""

import os
import shlex
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from softdebias.cli import BAD_INPUT, NOT_MET
from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.config.options import WORD_OPTIONS, flags_of, options_of
from softdebias.embedding.credit import card_of
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.sources import chosen_source
from softdebias.io.writing import exists_already
from softdebias.report.endings import demo_findings, disk_use, files_to_use, where_to_look
from softdebias.report.link import tensorboard_place
from softdebias.report.terminal import format_results, format_table, wrap
from softdebias.results import Results, to_json
from softdebias.store.folder import RunFolder

if TYPE_CHECKING:
    from softdebias.experiment.plans import Experiment
    from softdebias.experiment.run import Request

# The default lock is a semaphore between processes, which Python reports as leaked after a stop.
tqdm.set_lock(threading.RLock())


def train(arguments: Namespace) -> int:
    """Train one embedding, print its scores, and return the exit code."""
    from softdebias.commands.train import experiment

    return _run(_request(arguments, experiment), arguments.verbose)


def sweep(arguments: Namespace) -> int:
    """Run a sweep, print its verdict, and return the exit code."""
    from softdebias.commands.sweep import experiment

    return _run(_request(arguments, experiment), arguments.verbose)


def demo(arguments: Namespace) -> None:
    """Run the small offline sweep, and print what it found."""
    from softdebias.commands.demo import request
    from softdebias.experiment.run import run

    results = run(request(arguments.out))
    print(f"\n{demo_findings(results)}\n")
    print(where_to_look(RunFolder(arguments.out), "scalars"))
    print("\nFor a verdict, sweep a real corpus:\n  softdebias sweep text8 --out runs/text8")


def evaluate(arguments: Namespace) -> int:
    """Print the scores of some vectors. Return `NOT_MET` if a --require condition fails."""
    from softdebias.commands.evaluate import evaluate
    from softdebias.report.assessment import format_assessment

    baseline = _source(arguments.baseline, arguments) if arguments.baseline else None
    source = _source(arguments.vectors, arguments)
    assessment = evaluate(source, baseline, _config(arguments), arguments.require)
    if arguments.json:
        sys.stdout.buffer.write(to_json(assessment))
    else:
        print(format_assessment(assessment, arguments.verbose))
    failed = [requirement.text for requirement in assessment.requirements if not requirement.met]
    if failed:
        print(printable(f"softdebias: not met: {', '.join(failed)}"), file=sys.stderr)
    return NOT_MET if failed else 0


def inspect(arguments: Namespace) -> int:
    """Print how words lean. Return `BAD_INPUT` if none of those asked for is known."""
    from softdebias.commands.inspect import inspect
    from softdebias.report.inspection import format_inspection

    baseline = _source(arguments.baseline, arguments) if arguments.baseline else None
    source = _source(arguments.vectors, arguments)
    found = inspect(source, arguments.asked, baseline, _config(arguments), arguments.count)
    if arguments.json:
        sys.stdout.buffer.write(to_json(found))
    else:
        print(format_inspection(found))
    return BAD_INPUT if found.missing and not found.words else 0


def convert(arguments: Namespace) -> None:
    """Write vectors in another format, and say how many were written."""
    from softdebias.commands.convert import convert

    source = _source(arguments.vectors, arguments)
    embedding = convert(source, arguments.out, _config(arguments), arguments.drop_odd_keys)
    print(f"Wrote {len(embedding.vocabulary):,} vectors to {printable(arguments.out)}.")


def compare(arguments: Namespace) -> None:
    """Compare the named variants with a baseline, and print the verdict."""
    from softdebias.commands.compare import compare

    def seeds(text: str) -> list[VectorSource]:
        """Return a source for each seed's file. Commas separate them, unless `text` is a path."""
        names = [text] if os.path.exists(text) else filter(None, text.split(","))  # noqa: PTH110
        return [_source(os.path.expanduser(name), arguments) for name in names]  # noqa: PTH111

    variants: dict[str, list[VectorSource]] = {}
    for text in arguments.variants:
        name, is_named, files = text.partition("=")
        if not is_named:
            raise InputError(text, f"this needs a name, as in mine={text}.")
        variants.setdefault(name, []).extend(seeds(files))
    given = seeds(arguments.baseline), variants, seeds(arguments.labels_from or "")
    results = compare(*given, arguments.out, _config(arguments), progress=True)
    folder = RunFolder(arguments.out)
    print(where_to_look(folder, tensorboard_place(results)))
    _print_answer(folder, results, arguments.verbose)


def debias(arguments: Namespace) -> None:
    """Debias finished vectors, and print the command that scores the result."""
    from softdebias.commands.debias import debias

    source = _source(arguments.vectors, arguments)
    embedding = debias(
        source,
        arguments.method,
        arguments.k,
        _config(arguments),
        arguments.names,
        arguments.keep_lengths,
        arguments.out,
        arguments.drop_odd_keys,
    )
    print(_written(len(embedding.vocabulary), arguments.out), "To see all scores:", sep="\n")
    command = ["softdebias", "evaluate", str(arguments.out), "--baseline", arguments.vectors]
    words = {key: value for key, value in _options(arguments).items() if key in WORD_OPTIONS}
    reading = {"limit": arguments.limit, "allow_pickle": arguments.allow_pickle or None}
    print(printable(f"  {shlex.join(command + flags_of(words | reading))}"))


def export(arguments: Namespace) -> None:
    """Write a variant of a finished run, and print any command that checks it."""
    from softdebias.commands.export import export

    which = RunFolder(arguments.folder), arguments.variant, arguments.seed
    card, check = export(
        *which, arguments.out, _config(arguments), arguments.allow_pickle, arguments.drop_odd_keys
    )
    print(_written(card.vocabulary_size, arguments.out))
    if check:
        print(f"To check them:\n  {check}")


def analyze(arguments: Namespace) -> None:
    """Run the study of removing principal components, and print its tables and findings."""
    from softdebias.commands.analyze import analyze
    from softdebias.report.study_views import study_findings, study_tables

    sources = [_source(name, arguments) for name in arguments.vectors]
    study = analyze(sources, arguments.out, _config(arguments), arguments.k)
    findings = "\n".join(map(wrap, study_findings(study)))
    print(*map(format_table, study_tables(study)), findings, sep="\n\n", end="\n\n")
    print(where_to_look(RunFolder(arguments.out), "images"))


def widen(arguments: Namespace) -> None:
    """Write a word-set file with more exempt words, and print the first suggestions."""
    from softdebias.commands.widen import widen

    _require_new(arguments.out)
    source = _source(arguments.vectors, arguments)
    suggested = widen(source, arguments.out, _config(arguments), arguments.count)
    print(wrap(f"Suggested {len(suggested)} exempt words: {', '.join(suggested[:12])}"))
    print(f"Review the top of {printable(arguments.out)}, then pass it as --words.")


def report(arguments: Namespace) -> None:
    """Rebuild a finished run's report, and print its results."""
    from softdebias.commands.report import report

    record = report(folder := RunFolder(arguments.folder), arguments.quality_budget)
    print(f"Report: {printable(folder.report)}")
    if isinstance(record, Results):
        _print_answer(folder, record, arguments.verbose)


def _request(given: Namespace, experiment: Callable[[Config], "Experiment"]) -> "Request":
    """Gather the arguments of `train` or `sweep` into a request."""
    from softdebias.experiment.run import Request

    files = given.corpus, given.out, given.config
    return Request(given.command, experiment, *files, _options(given), given.resume, progress=True)


def _run(request: "Request", verbose: bool) -> int:
    """Run a training request, print its results, and return 1 if a variant has no scores.

    Under torchrun, all processes but the leader only help to train.
    """
    from softdebias.experiment.run import follow, run
    from softdebias.skipgram.ranks import joined_ranks

    with joined_ranks() as ranks:
        if not ranks.leads:
            follow(request, ranks)
            return 0
        folder = RunFolder(request.out)
        results = run(request, ranks)
    disk = disk_use(folder) if results.verdict else []
    print(where_to_look(folder, tensorboard_place(results)), *disk, sep="\n")
    _print_answer(folder, results, verbose)
    return 0 if all(variant.scores for variant in results.variants) else 1


def _options(given: Namespace) -> dict[str, Any]:
    """Return the config options that were given as flags."""
    return {key: value for key, value in vars(given).items() if key in options_of(given.command)}


def _config(given: Namespace) -> Config:
    return load_config(flags=_options(given))


def _source(name: str, arguments: Namespace) -> VectorSource:
    return chosen_source(name, _config(arguments), arguments.limit, arguments.allow_pickle)


def _written(count: int, out: Path) -> str:
    return printable(f"Wrote {count:,} vectors to {out}, and their card to {card_of(out)}.")


def _require_new(path: Path) -> None:
    if path.exists():
        raise exists_already(path)


def _print_answer(folder: RunFolder, results: Results, verbose: bool) -> None:
    print(f"\n{format_results(results, verbose)}", *files_to_use(folder, results), sep="\n")
