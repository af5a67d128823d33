"""`sweep`: several trainings, against the post-hoc methods."""

from math import prod

from softdebias.config import Config
from softdebias.config.options import OF_THE_BASELINE, values_of
from softdebias.errors import InputError
from softdebias.experiment.plans import (
    Experiment,
    added_plans,
    distinct,
    thorough_plans,
    varied_plans,
)
from softdebias.methods.posthoc.chains import chains_of
from softdebias.methods.posthoc.table import METHODS
from softdebias.methods.training.plan import Plan
from softdebias.results import HARD

MAX_TRAININGS = 10_000


def experiment(config: Config) -> Experiment:
    """Plan a sweep: its variants, their baselines, and the post-hoc methods to compare with."""
    _require_few(config)
    added = [plan for settings in config.also for plan in added_plans(config, settings)]
    groups: dict[tuple[int, str], list[Plan]] = {}
    for plan in sorted(varied_plans(config) + added + thorough_plans(config), key=lambda p: p.seed):
        groups.setdefault((plan.seed, plan.baseline().name), [plan.baseline()]).append(plan)
    firsts = [plans[0] for (seed, _), plans in groups.items() if seed == config.seed]
    seeds = range(config.seed, config.seed + _baseline_seeds(config))
    usual = [name for name, method in METHODS.items() if method.in_sweeps]
    usual += ["blind"] if config.task_kind == "rank" else []  # the strongest edit for a search
    # A training that removes more directions is compared with hard debiasing that does too.
    other_ks = sorted({k for k in values_of(config, "k") if k != config.k})
    return Experiment(
        [plan for plans in groups.values() for plan in distinct(plans)],
        baselines=[first.changed(seed=seed) for first in firsts for seed in seeds],
        posthoc=chains_of(
            [*usual, *(f"{HARD}-{k}" for k in other_ks), *config.posthoc, *(config.edits or ())],
            config.pca_ks,
        ),
        plants=config.plant,
    )


def _baseline_seeds(config: Config) -> int:
    return max(2, config.seeds)  # the noise floor needs two


def _require_few(config: Config) -> None:
    """Refuse a sweep of too many trainings. They are counted, as listing them could take hours."""
    varied = prod(map(len, config.vary.values()))
    baselines = prod(len(values) for key, values in config.vary.items() if key in OF_THE_BASELINE)
    variants = (
        len(config.lambdas) * varied * (1 + len(config.penalties or ()))
        + len(config.also)
        + baselines * config.add_thorough
    )
    baselines += sum(not settings.keys().isdisjoint(OF_THE_BASELINE) for settings in config.also)
    count = variants * config.seeds + baselines * _baseline_seeds(config)
    if count > MAX_TRAININGS:
        problem = f"these options make {count:,} trainings, of {MAX_TRAININGS:,} at most"
        raise InputError("sweep", f"{problem}. Take fewer seeds, lambdas or values to vary.")
