"""`train`: one embedding."""

from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.runs.plans import Agenda, Plan, baseline_of


def agenda(config: Config) -> Agenda:
    if config.class_field and not config.conditional:
        raise InputError("--class-field", "this does nothing with --no-conditional. Remove one.")
    product = Plan(config)
    if product.needs_baseline:
        return Agenda([baseline_of(config, config.seed), product], product)
    return Agenda([product], product)
