"""`sweep`: several trainings, against the post-hoc methods."""

from math import prod

from softdebias.config import Config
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

MAX_TRAININGS = 10_000


def experiment(config: Config) -> Experiment:
    count = prod(map(len, [config.lambdas, *config.vary.values()])) + len(config.also)
    if count * config.seeds > MAX_TRAININGS:
        problem = (
            f"these options make {count * config.seeds:,} trainings, of {MAX_TRAININGS:,} at most"
        )
        raise InputError("sweep", f"{problem}. Take fewer seeds, lambdas or values to vary.")
    added = [plan for settings in config.also for plan in added_plans(config, settings)]
    groups: dict[tuple[int, str], list[Plan]] = {}
    for plan in sorted(varied_plans(config) + added + thorough_plans(config), key=lambda p: p.seed):
        groups.setdefault((plan.seed, plan.baseline().name), [plan.baseline()]).append(plan)
    firsts = [plans[0] for (seed, _), plans in groups.items() if seed == config.seed]
    seeds = range(config.seed, config.seed + max(2, config.seeds))  # the noise floor needs two
    usual = [name for name, method in METHODS.items() if method.in_sweeps]
    return Experiment(
        [plan for plans in groups.values() for plan in distinct(plans)],
        baselines=[first.changed(seed=seed) for first in firsts for seed in seeds],
        posthoc=chains_of([*usual, *config.posthoc], config),
        plants=config.plant,
    )
