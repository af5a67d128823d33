"""`train`: one embedding."""

from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.runs.plans import Agenda, Plan


def agenda(config: Config) -> Agenda:
    if config.class_field and not config.conditional:
        raise InputError("--class-field", "this does nothing with --no-conditional. Remove one.")
    product = Plan(config, config)
    if product.needs_baseline:
        return Agenda([product.baseline(), product], product)
    return Agenda([product], product)
