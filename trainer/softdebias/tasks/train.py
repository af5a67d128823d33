"""`train`: one embedding."""

from softdebias.config import Config
from softdebias.runs.plans import Agenda, Plan, baseline_of


def agenda(config: Config) -> Agenda:
    product = Plan(config)
    if product.needs_baseline:
        return Agenda([baseline_of(config, config.seed), product], product)
    return Agenda([product], product)
