"""`sweep`: several trainings, against the post-hoc methods."""

from softdebias.config import Config
from softdebias.posthoc import METHODS
from softdebias.runs.plans import Agenda, baseline_of, varied_plans


def agenda(config: Config) -> Agenda:
    seeds = range(config.seed, config.seed + max(2, config.seeds))  # the noise floor needs two
    return Agenda(
        varied_plans(config),
        baselines=[baseline_of(config, seed) for seed in seeds],
        posthoc=[name for name, method in METHODS.items() if method.in_sweeps],
    )
