"""Which variants a resumed sweep has: those that it finished, and those that it is asked for."""

from pathlib import Path

from msgspec.structs import replace

from softdebias.config import Config
from softdebias.config.options import OF_THE_BASELINE
from softdebias.experiment.plans import added_plans, thorough_plans, varied_plans
from softdebias.methods.training.plan import Plan
from softdebias.metrics.benchmarks import benchmark_key
from softdebias.results import History
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import read_json


def widened(config: Config, earlier: Config, folder: RunFolder) -> Config:
    """Return `config`, extended so that a resumed sweep keeps every variant it has finished."""

    def finished(plans: list[Plan]) -> list[Config]:
        return [p.config for p in plans if _ended(p, folder) and not _diverged(p, folder)]

    done = finished([plan for plan in varied_plans(earlier) if not plan.is_baseline])
    baselines = finished([plan.baseline() for plan in varied_plans(earlier)])
    thorough = finished(thorough_plans(earlier))
    added = [one for one in earlier.also if finished(added_plans(earlier, one))]
    others = thorough + [done for one in added for done in finished(added_plans(earlier, one))]

    def kept_by(key: str) -> list[Config]:
        return done + baselines if key in OF_THE_BASELINE else done

    benchmarks = {benchmark_key(Path(path)) for path in config.benchmark}
    kept = [path for path in earlier.benchmark if benchmark_key(Path(path)) not in benchmarks]
    return replace(
        config,
        benchmark=(*kept, *config.benchmark),
        audit=tuple(dict.fromkeys(earlier.audit + config.audit)) if config.task else (),
        also=(*added, *(one for one in config.also if one not in added)),
        pca_ks=tuple(
            sorted({*config.pca_ks, *(earlier.pca_ks if folder.results.exists() else ())})
        ),
        edits=_both(earlier.edits, config.edits),
        penalties=_both(earlier.penalties, config.penalties),
        posthoc=tuple(dict.fromkeys(earlier.posthoc + config.posthoc)),
        lambdas=tuple(sorted({*config.lambdas, *(variant.lambda_ for variant in done)})),
        seeds=max([config.seeds, *(one.seed - earlier.seed + 1 for one in done + others)]),
        add_thorough=config.add_thorough or bool(thorough),
        vary={
            key: tuple(sorted({*values, *(getattr(one, key) for one in kept_by(key))}))
            for key, values in (earlier.vary | config.vary).items()
        },
    )


def without_diverged(config: Config, folder: RunFolder) -> Config:
    """Drop the --also variants and --vary values whose trainings have all diverged.

    A resume then fails for such a variant only if it names it again. A varied option keeps its
    values if none would be left.
    """

    def all_diverged(plans: list[Plan]) -> bool:
        return all(_diverged(plan, folder) for plan in plans)

    def kept(key: str) -> tuple[object, ...]:
        values = config.vary[key]
        alone = {one: replace(config, vary=config.vary | {key: (one,)}) for one in values}
        return tuple(one for one in values if not all_diverged(varied_plans(alone[one]))) or values

    also = tuple(one for one in config.also if not all_diverged(added_plans(config, one)))
    return replace(config, also=also, vary={key: kept(key) for key in config.vary})


def _both(earlier: tuple[str, ...] | None, now: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return tuple(dict.fromkeys([*(earlier or ()), *(now or ())])) or None


def _ended(plan: Plan, folder: RunFolder) -> bool:
    return folder.history(plan.name, plan.seed).exists()


def _diverged(plan: Plan, folder: RunFolder) -> bool:
    path = folder.history(plan.name, plan.seed)
    return path.exists() and read_json(path, History).failure is not None
