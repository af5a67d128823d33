"""From a corpus and an experiment to a finished folder."""

import filecmp
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from softdebias.config import Config
from softdebias.config.loading import config_toml, config_values, load_config
from softdebias.corpus.sources import Sentences
from softdebias.corpus.tokens import Corpus
from softdebias.errors import DivergedError, InputError, printable
from softdebias.experiment.cards.contents import card_for
from softdebias.experiment.cards.facts import TASK_IN_THE_CORPUS, facts_in
from softdebias.experiment.cards.writing import write_card
from softdebias.experiment.plans import Experiment
from softdebias.experiment.recording import record_results
from softdebias.experiment.resume import continued, require_options, resumed
from softdebias.experiment.scheduler import Scheduler
from softdebias.experiment.setup import Choices, Setup, new_choices, prepare
from softdebias.experiment.trained import TrainedVariants
from softdebias.experiment.workers import RankWorkers, Threads, serve
from softdebias.io.writing import write_bytes
from softdebias.metrics.table import CARD_SCORERS
from softdebias.notices import collected_warnings, warn
from softdebias.release import VERSION
from softdebias.report.terminal import tell_coverage
from softdebias.results import UNTOUCHED, Results, versions
from softdebias.skipgram.device import own_torch_settings
from softdebias.skipgram.ranks import ALONE, Ranks
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, write_json
from softdebias.threads import own_threads


@dataclass(frozen=True)
class Request:
    """What the user asked of `train` or `sweep`, before any of it is read or checked."""

    command: str
    design: Callable[[Config], Experiment]
    inputs: Sequence[str] | Sentences
    out: Path
    config_file: Path | None
    options: Mapping[str, object]
    resume: bool = False
    progress: bool = False
    init: Any = None  # KeyedVectors that a program passed as the option `init`
    on_corpus: Callable[[Corpus], None] = lambda _: None


def run(request: Request, ranks: Ranks = ALONE) -> Results:
    """Train, score and write everything that `request` asks for, and return the results.

    Under torchrun only rank 0 calls this, so it is the only rank that writes.
    """
    folder = RunFolder(request.out)
    command = request.command
    with collected_warnings() as warnings, own_torch_settings():
        choices = ranks.from_leader(Choices, _resolve(request, folder))
        config = choices.config
        typed = config_toml(config_values(config, command))
        with folder.keeping_options(typed), own_threads(config.threads):
            setup = prepare(request.inputs, choices, request.design, request.progress, request.init)
        request.on_corpus(setup.data.corpus)
        identity = Identity(
            release=VERSION,
            command=command,
            config=config_values(setup.config, command),
            fingerprints=ranks.from_leader(dict[str, str], setup.fingerprints),
            processes=ranks.size if setup.experiment.product else 1,
            wordset=choices.wordset,
        )
        ranks = ranks.on(setup.data.device)
        tell_coverage(setup.coverage)
        if config.task and _is_among(Path(config.task), setup.inputs):
            warn(TASK_IN_THE_CORPUS)
        with folder.locked():
            if request.resume and folder.identity.exists():
                identity = continued(folder, identity)
            else:
                folder.require_unused()
            write_json(folder.identity, identity)
            write_bytes(folder.config, config_toml(identity.config).encode())
            folder.pending.unlink(missing_ok=True)
            trained = _train(setup, folder, ranks, request.progress)
            _write_models(setup, trained)
            with own_threads(setup.threads):
                results = _results(setup, identity, folder, warnings)
                variants = TrainedVariants(setup, folder, trained)
                record_results(folder, results, variants.scoring(), request.progress)
                if setup.experiment.product:
                    _write_cards(setup, folder, results, variants)
            if setup.experiment.product:  # a sweep keeps its warm-ups, for more lambdas
                shutil.rmtree(folder.checkpoints, ignore_errors=True)
    return results


def follow(request: Request, ranks: Ranks) -> None:
    """Load the same inputs as rank 0 and train what it sends. Every other rank calls this."""
    setup = prepare(request.inputs, ranks.from_leader(Choices), request.design, progress=False)
    if ranks.from_leader(dict[str, str]) != setup.fingerprints:
        raise InputError(
            ", ".join(setup.inputs),
            f"rank {ranks.rank} has another corpus or reference than rank 0. "
            "Give every machine the same files.",
        )
    with own_torch_settings(), own_threads(setup.threads):
        serve(setup, ranks.on(setup.data.device))


def _is_among(file: Path, inputs: Sequence[str]) -> bool:
    return any(
        filecmp.cmp(file, path, shallow=False)
        if path.is_file()
        else file.resolve().is_relative_to(path)
        for path in (Path(name).resolve() for name in inputs)
    )


def _resolve(request: Request, folder: RunFolder) -> Choices:
    if request.resume and folder.identity.exists():
        return resumed(folder, request.config_file, request.options)
    folder.require_unused()
    base = None
    if request.resume and folder.pending.exists():
        base = load_config(folder.pending, command=request.command)
    elif request.resume:
        require_options(folder, request.config_file, request.options)
    config = load_config(request.config_file, request.options, base, request.command)
    return new_choices(config, request.config_file, request.options)


def _train(setup: Setup, folder: RunFolder, ranks: Ranks, progress: bool) -> Scheduler:
    scheduler = Scheduler(setup, folder)
    with own_threads(setup.threads):
        if ranks.size == 1:
            with Threads(setup) as threads:
                scheduler.train(threads, progress)
        else:
            scheduler.train(workers := RankWorkers(setup, ranks), progress)
            workers.dismiss()
    experiment = setup.experiment
    needed = (
        [experiment.product]
        if experiment.product
        else [p for p in experiment.scored if p.is_baseline]
    )
    if all(failures := [scheduler.failure(plan) for plan in needed]):
        raise DivergedError(failures[0])
    return scheduler


def _write_models(setup: Setup, trained: Scheduler) -> None:
    product = setup.experiment.product
    if not (setup.subwords or (product and setup.config.format == "model2vec")):
        return
    from softdebias.embedding.model_writing import write_model  # it takes a while to import

    for plan in setup.experiment.trained if setup.subwords else filter(None, [product]):
        if not (trained.failure(plan) or trained.model_path(plan).exists()):
            write_model(trained.model_path(plan), setup.embedding_of(trained.vectors(plan)))


def _write_cards(
    setup: Setup, folder: RunFolder, results: Results, variants: TrainedVariants
) -> None:
    facts = facts_in(results, results.variants[-1])
    if setup.source and (untouched := variants.untouched(results.variants[-1])).read:
        before = setup.evaluator.evaluate(untouched.space(), scorers=CARD_SCORERS).scores
        facts = replace(facts, before_name=UNTOUCHED, before=before)
    product = variants.product
    paths = [] if setup.subwords else [folder.product]
    for path in paths + [folder.model] * folder.model.exists():
        write_card(path, card_for(path, path, product, facts)[0])


def _results(setup: Setup, identity: Identity, folder: RunFolder, warnings: list[str]) -> Results:
    """Return the run's results without their variants, which scoring adds."""
    return Results(
        command=identity.command,
        versions=versions(),
        config=identity.config,
        inputs=setup.inputs,
        corpus=setup.data.corpus.facts,
        classes=setup.data.words.class_count,
        attribute=setup.evaluator.attribute,
        folder=printable(folder.root),
        coverage=setup.coverage,
        warnings=warnings,
        started_by=None if identity.release == VERSION else identity.release,
        sources=[setup.source] if setup.source else [],
    )
