"""From a corpus and an agenda to a finished folder."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from softdebias.config import Config
from softdebias.config.loading import config_toml, config_values, load_config
from softdebias.corpus.sources import Sentences
from softdebias.errors import DivergedError, InputError, printable
from softdebias.files.writing import write_bytes
from softdebias.notices import collected_warnings, log, tell, warn
from softdebias.reporting.judging import too_small
from softdebias.reporting.standings import is_too_small
from softdebias.reporting.terminal import format_corpus, format_coverage
from softdebias.results import Results, versions
from softdebias.runs.plans import Agenda
from softdebias.runs.resume import require_options, require_same_run, resumed
from softdebias.runs.scheduler import Scheduler
from softdebias.runs.scoring import Scoring
from softdebias.runs.setup import Choices, Setup, prepare
from softdebias.runs.workers import RankWorkers, Threads, serve
from softdebias.store.folder import RunFolder
from softdebias.store.recording import record_results
from softdebias.store.records import Identity, write_json
from softdebias.training.device import own_torch_settings, training_threads
from softdebias.training.ranks import ALONE, Ranks
from softdebias.vectors.model_writing import write_model
from softdebias.vectors.reading import read_vectors
from softdebias.wordsets.loading import chosen_wordset


@dataclass(frozen=True)
class Request:
    command: str
    plan: Callable[[Config], Agenda]
    inputs: Sequence[str] | Sentences
    out: Path
    config_file: Path | None
    options: Mapping[str, object]
    resume: bool = False
    progress: bool = False
    is_kept: bool = True  # if not, only the vectors and the warnings matter


def run(request: Request, ranks: Ranks = ALONE) -> Results | None:
    """Under torchrun this is rank 0, the only one that writes."""
    folder, command = RunFolder(request.out), request.command
    with collected_warnings() as warnings, own_torch_settings():
        choices = ranks.from_leader(Choices, _resolve(request, folder))
        config = choices.config
        with folder.keeping_options(config_toml(config_values(config, command))):
            setup = prepare(request.inputs, choices, request.plan, request.progress)
        identity = Identity(
            command=command,
            config=config_values(setup.config, command),
            fingerprints=ranks.from_leader(dict[str, str], setup.fingerprints),
            processes=ranks.size if setup.agenda.product else 1,
            wordset=choices.wordset,
            has_fixed_stretches=choices.has_fixed_stretches,
        )
        ranks = ranks.on(setup.device)
        for sentence in setup.corpus.description:
            tell(sentence)
        log.info(format_corpus(setup.corpus.facts))
        log.info(format_coverage(setup.evaluator.coverage))
        # A sweep says it in its verdict.
        if setup.agenda.product and is_too_small(setup.corpus.facts, identity.config):
            warn(f"This text {too_small(setup.corpus.facts.tokens_kept)}.")
        with folder.locked():
            if request.resume and folder.identity.exists():
                require_same_run(folder, identity)
            else:
                folder.require_unused()
            write_json(folder.identity, identity)
            write_bytes(folder.config, config_toml(identity.config).encode())
            folder.pending.unlink(missing_ok=True)
            trained = _train(setup, folder, ranks, request.progress)
            if setup.agenda.product and config.format == "model2vec" and not folder.model.exists():
                write_model(folder.model, read_vectors(folder.product), setup.tokenizer)
            with threadpool_limits(setup.threads):
                if not request.is_kept:
                    Scoring(setup, folder, trained).warn_of_faults()
                    return None
                results = _score(setup, identity, folder, trained, warnings)
            if setup.agenda.product:  # a sweep keeps its warm-ups, for more lambdas
                shutil.rmtree(folder.checkpoints, ignore_errors=True)
    return results


def follow(request: Request, ranks: Ranks) -> None:
    """What the ranks other than 0 do."""
    setup = prepare(request.inputs, ranks.from_leader(Choices), request.plan, bar=False)
    if ranks.from_leader(dict[str, str]) != setup.fingerprints:
        raise InputError(
            ", ".join(setup.inputs),
            f"rank {ranks.rank} has another corpus or reference than rank 0. "
            "Give every machine the same files.",
        )
    with own_torch_settings(), training_threads(setup.threads):
        serve(setup, ranks.on(setup.device))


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
    return Choices(config, chosen_wordset(config))


def _train(setup: Setup, folder: RunFolder, ranks: Ranks, progress: bool) -> Scheduler:
    scheduler = Scheduler(setup, folder)
    with training_threads(setup.threads):
        if ranks.size == 1:
            scheduler.train(Threads(setup), progress)
        else:
            scheduler.train(workers := RankWorkers(setup, ranks), progress)
            workers.dismiss()
    agenda = setup.agenda
    needed = [agenda.product] if agenda.product else [p for p in agenda.scored if p.is_baseline]
    if all(failures := [scheduler.failure(plan) for plan in needed]):
        raise DivergedError(failures[0])
    return scheduler


def _score(
    setup: Setup, identity: Identity, folder: RunFolder, trained: Scheduler, warnings: list[str]
) -> Results:
    log.info("Scoring.")
    results = Results(
        command=identity.command,
        versions=versions(),
        config=identity.config,
        inputs=setup.inputs,
        corpus=setup.corpus.facts,
        classes=setup.words.rank + 1,
        attribute=setup.evaluator.attribute,
        folder=printable(folder.root),
        coverage=setup.evaluator.coverage,
        paired_families=setup.words.paired_families,
        warnings=warnings,
    )
    scoring = Scoring(setup, folder, trained)
    record_results(folder, results, scoring.variants(), scoring.noise_floor())
    return results
