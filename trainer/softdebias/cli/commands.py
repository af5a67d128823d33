"""What each command prints. Only training imports torch, so the others start quickly."""

import itertools
import shlex
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from softdebias.config.loading import OPTIONS
from softdebias.corpus.demo_text import demo_files
from softdebias.errors import InputError
from softdebias.experiments.inputs import VectorSource, log
from softdebias.files.writing import write_bytes
from softdebias.reporting.terminal import format_results, format_table, wrap
from softdebias.results import to_json
from softdebias.vectors.writing import is_binary_name, write_vectors

DEMO_OPTIONS = {"epochs": 15, "dim": 64, "min_count": 3, "holdout": 0.02}

# The default lock is a semaphore between processes, which Python reports as leaked after a stop.
tqdm.set_lock(threading.RLock())


def train_or_sweep(arguments: Namespace) -> int:
    from softdebias.experiments.run import Request, follow, run
    from softdebias.training.ranks import joined_ranks

    options = {key: value for key, value in vars(arguments).items() if key in OPTIONS}
    request = Request(
        arguments.command,
        arguments.corpus,
        arguments.out,
        arguments.config,
        options,
        resume=arguments.resume,
        progress=True,
    )
    with joined_ranks() as ranks:
        if not ranks.leads:
            follow(request, ranks)
            return 0
        results = run(request, ranks)
    print(f"\n{format_results(results)}\n")
    _warn(results.warnings)
    trained = next(variant for variant in results.variants if variant.vectors)
    print(f"Trained on {trained.tokens_trained:,} tokens over all epochs, after subsampling.")
    vectors = "vectors.bin" if request.command == "train" else "VARIANT/seed-N/vectors.bin"
    print(f"Vectors: {request.out / vectors}")
    _print_views(request.out)
    return 0 if all(variant.scores for variant in results.variants) else 1


def demo(arguments: Namespace) -> int:
    folders = (Path("runs", f"demo-{number}") for number in itertools.count(2))
    out = arguments.out or next(
        path for path in itertools.chain([Path("runs", "demo")], folders) if not path.exists()
    )
    sweep = Namespace(command="sweep", corpus=demo_files(), out=out, config=None, resume=False)
    code = train_or_sweep(Namespace(**vars(sweep), **DEMO_OPTIONS))
    print(
        "\nThe demo's half a million tokens are too small a text for conclusions. For a real one:\n"
        "  softdebias sweep text8 --out runs/text8"
    )
    return code


def evaluate(arguments: Namespace) -> int:
    from softdebias.experiments.assess import assess
    from softdebias.reporting.assessment import format_assessment

    baseline = _source(arguments.baseline, arguments) if arguments.baseline else None
    source = _source(arguments.vectors, arguments)
    assessment = assess(source, baseline, arguments.words, arguments.sembias)
    if arguments.json:
        sys.stdout.buffer.write(to_json(assessment))
    else:
        print(format_assessment(assessment))
    _warn(assessment.warnings)
    return 0


def debias(arguments: Namespace) -> int:
    from softdebias.experiments.debias import debias as debias_vectors

    is_binary_name(arguments.out)
    _require_new(arguments.out)
    source = _source(arguments.vectors, arguments)
    embedding = debias_vectors(
        source, arguments.method, arguments.k, arguments.words, arguments.names
    )
    if renamed := write_vectors(arguments.out, embedding):
        old, new = next(iter(renamed.items()))
        log.warning(
            "The format cannot hold a space in a key, so %d keys have underscores: %r is now %r.",
            *(len(renamed), old, new),
        )
    print(f"Wrote {len(embedding.vocabulary):,} vectors to {arguments.out}. To score them:")
    command = ["softdebias", "evaluate", str(arguments.out), "--baseline", arguments.vectors]
    command += ["--words", str(arguments.words)] * bool(arguments.words)
    command += ["--limit", str(arguments.limit)] * bool(arguments.limit)
    print(f"  {shlex.join(command + ['--allow-pickle'] * arguments.allow_pickle)}")
    return 0


def analyze(arguments: Namespace) -> int:
    from softdebias.experiments.study import analyze as study_vectors
    from softdebias.reporting.study_views import study_findings, study_tables

    sources = [_source(name, arguments) for name in arguments.vectors]
    study = study_vectors(sources, arguments.out, arguments.words, arguments.k)
    findings = "\n".join(map(wrap, study_findings(study)))
    print(*map(format_table, study_tables(study)), findings, sep="\n\n", end="\n\n")
    _warn(study.warnings)
    _print_views(arguments.out)
    return 0


def widen(arguments: Namespace) -> int:
    from softdebias.experiments.debias import widen as widen_words

    _require_new(arguments.out)
    source = _source(arguments.vectors, arguments)
    text, suggested = widen_words(source, arguments.words, arguments.count)
    write_bytes(arguments.out, text.encode())
    print(wrap(f"Suggested {len(suggested)} exempt words: {', '.join(suggested[:12])}"))
    print(f"Review the top of {arguments.out}, then pass it as --words.")
    return 0


def report(arguments: Namespace) -> int:
    from softdebias.experiments.publishing import rebuild_report

    print(f"Report: {rebuild_report(arguments.folder)}")
    return 0


def _source(name: str, arguments: Namespace) -> VectorSource:
    return VectorSource(name, arguments.limit, arguments.allow_pickle)


def _require_new(path: Path) -> None:
    if path.exists():
        raise InputError(path, "this exists already. Give --out a new name, or remove it.")


def _warn(warnings: list[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        log.warning(wrap(warning))


def _print_views(out: Path) -> None:
    print(f"Report:  {out / 'report.html'}")
    print(f"Compare: tensorboard --logdir {shlex.quote(str(out))}")


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "train": train_or_sweep,
    "sweep": train_or_sweep,
    **{command.__name__: command for command in (demo, evaluate, debias, analyze, widen, report)},
}
