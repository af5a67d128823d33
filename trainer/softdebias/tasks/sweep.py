"""`sweep`: several trainings, against the post-hoc methods."""

from softdebias.config import Config
from softdebias.posthoc import METHODS
from softdebias.runs.plans import Agenda, baseline_of, thorough_plans, varied_plans


def agenda(config: Config) -> Agenda:
    seeds = range(config.seed, config.seed + max(2, config.seeds))  # the noise floor needs two
    plans = {(p.seed, p.name): p for p in varied_plans(config) + thorough_plans(config)}
    return Agenda(
        sorted(plans.values(), key=lambda plan: plan.seed),
        baselines=[baseline_of(config, seed) for seed in seeds],
        posthoc=[name for name, method in METHODS.items() if method.in_sweeps],
        plants=config.plant,
    )
