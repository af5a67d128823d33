"""`train` and `sweep`, from a corpus to a finished folder."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from threadpoolctl import threadpool_limits

from softdebias.config import Config
from softdebias.config.loading import COMMAND_KEYS, config_toml, config_values, load_config
from softdebias.errors import DivergedError, InputError
from softdebias.experiments.folder import RunFolder
from softdebias.experiments.identity import Identity, require_same_run, stored_config, widened
from softdebias.experiments.inputs import log, versions
from softdebias.experiments.plans import Plan, baseline_seeds, sweep_plans, train_plans, twin_of
from softdebias.experiments.publishing import publish
from softdebias.experiments.scheduler import Scheduler
from softdebias.experiments.scoring import Scoring
from softdebias.experiments.setup import Setup, prepare
from softdebias.experiments.workers import RankWorkers, Threads, serve
from softdebias.files.writing import write_bytes
from softdebias.reporting import tensorboard_logs
from softdebias.reporting.terminal import format_corpus, format_coverage
from softdebias.results import Results, write_json
from softdebias.training.device import training_threads
from softdebias.training.ranks import ALONE, Ranks


@dataclass(frozen=True)
class Request:
    command: str  # train or sweep
    inputs: Sequence[str]
    out: Path
    config_file: Path | None
    options: Mapping[str, object]
    resume: bool = False
    progress: bool = False


def run(request: Request, ranks: Ranks = ALONE) -> Results:
    """Under torchrun this is rank 0, the only one that writes."""
    folder, command = RunFolder(request.out), request.command
    config = _resolve_config(request, folder)
    setup = prepare(request.inputs, ranks.from_leader(config), request.progress)
    ranks.from_leader(setup.fingerprints)
    identity = Identity(
        command=command,
        config=config_values(setup.config, COMMAND_KEYS[command]),
        fingerprints=setup.fingerprints,
        processes=ranks.size if command == "train" else 1,
    )
    log.info(format_corpus(setup.corpus.facts))
    log.info(format_coverage(setup.evaluator.coverage))
    for warning in setup.corpus.warnings:  # now, while there is time to stop
        log.warning(warning)
    with folder.locked():
        if request.resume:
            require_same_run(folder, identity)
        else:
            folder.require_unused()
        write_json(folder.identity, identity)
        write_bytes(folder.config, config_toml(setup.config, COMMAND_KEYS[command]).encode())
        compared = (train_plans if command == "train" else sweep_plans)(setup.config)
        trained = _train(request, setup, folder, compared, ranks)
        with threadpool_limits(setup.threads):
            results = _score(request, setup, folder, trained, compared)
        if command == "train":  # a sweep keeps its warm-ups, for more lambdas
            shutil.rmtree(folder.checkpoints, ignore_errors=True)
    return results


def follow(request: Request, ranks: Ranks) -> None:
    """What the ranks other than 0 do."""
    config: Config = ranks.from_leader(None)
    setup = prepare(request.inputs, config, progress=False)
    if ranks.from_leader(None) != setup.fingerprints:
        raise InputError(
            ", ".join(request.inputs),
            f"rank {ranks.rank} has another corpus, word set or reference than rank 0. "
            "Give every machine the same files.",
        )
    with training_threads(setup.threads):
        serve(setup, ranks)


def _resolve_config(request: Request, folder: RunFolder) -> Config:
    if not (request.resume and folder.identity.exists()):
        config = load_config(request.config_file, request.options)
        folder.require_unused()
        if request.resume:
            log.warning("%s has no run to resume, so a new one starts.", folder.root)
        return config
    earlier = stored_config(folder)
    config = widened(load_config(request.config_file, request.options, earlier), earlier, folder)
    if dropped := sorted(set(earlier.lambdas) - {0, *config.lambdas}):
        listed = ",".join(f"{weight:g}" for weight in dropped)
        log.warning("Unfinished lambdas are left out: %s. To keep them, list them too.", listed)
    return config


def _train(
    request: Request, setup: Setup, folder: RunFolder, compared: list[Plan], ranks: Ranks
) -> Scheduler:
    is_sweep = request.command == "sweep"

    def vectors_path(plan: Plan) -> Path:
        is_product = not is_sweep and plan.name == compared[-1].name
        return (
            folder.vectors if is_product else folder.variant(plan.name, plan.seed) / "vectors.bin"
        )

    twins = [twin_of(setup.config, seed) for seed in baseline_seeds(setup.config)] * is_sweep
    plans = list({(plan.name, plan.seed): plan for plan in twins + compared}.values())
    scheduler = Scheduler(setup, folder, vectors_path)
    with training_threads(setup.threads):
        if ranks.size == 1:
            scheduler.train(plans, Threads(setup), request.progress)
        else:
            workers = RankWorkers(setup, ranks, shared=not is_sweep)
            scheduler.train(plans, workers, request.progress)
            workers.dismiss()
    if not is_sweep and (failure := scheduler.history(compared[-1]).failure):
        raise DivergedError(failure)
    return scheduler


def _score(
    request: Request, setup: Setup, folder: RunFolder, trained: Scheduler, compared: list[Plan]
) -> Results:
    log.info("Scoring.")
    results = Results(
        command=request.command,
        versions=versions(),
        config=config_values(setup.config, COMMAND_KEYS[request.command]),
        inputs=list(request.inputs),
        corpus=setup.corpus.facts,
        classes=setup.words.rank + 1,
        coverage=setup.evaluator.coverage,
        warnings=list(setup.corpus.warnings),
    )
    scoring = Scoring(setup, folder, trained, results)
    with tensorboard_logs.SummaryLog(folder.summary) as summary:
        for seed, plans in groupby(compared, lambda plan: plan.seed):
            for variant, space in scoring.score_seed(list(plans)):
                if space and seed == setup.config.seed:
                    summary.add_projection(variant.name, space.units, space.basis[0], setup.words)
        if request.command == "sweep":
            scoring.score_noise_floor()
        write_json(folder.results, results)
        summary.add_comparison(results, publish(folder, results))
    curves = {(plan.name, plan.seed): trained.history(plan).points for plan in compared}
    for variant in results.variants:
        run_name = variant.name, variant.seed
        with tensorboard_logs.CurveLog(folder.variant(*run_name)) as curve_log:
            curve_log.extend(curves.get(run_name, []))
            curve_log.finish(variant, results, setup.tokens_to_see)
    return results
