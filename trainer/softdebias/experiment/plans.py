"""Which trainings a command needs."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

from msgspec.structs import replace

from softdebias.config import THOROUGH, Config
from softdebias.config.options import (
    OPTIONS,
)
from softdebias.methods.training.plan import Plan
from softdebias.variant_names import Chain


@dataclass(frozen=True)
class Experiment:
    """All that differs between `train` and `sweep`."""

    scored: list[Plan]  # seed by seed, with each baseline before its variants
    product: Plan | None = None  # the one training that the user is after; all ranks share it
    baselines: list[Plan] = field(default_factory=list)  # for probes' labels and the noise floor
    posthoc: list[Chain] = field(default_factory=list)  # chains to apply to each scored baseline
    plants: bool = False  # whether the trainings carry the planted-bias test

    @property
    def trained(self) -> list[Plan]:
        return distinct(self.baselines + self.scored)

    def is_noise_floor(self, plan: Plan) -> bool:
        return all((one.name, one.seed) != (plan.name, plan.seed) for one in self.scored)


def distinct(plans: list[Plan]) -> list[Plan]:
    return list({(plan.name, plan.seed): plan for plan in plans}.values())


def varied_plans(config: Config) -> list[Plan]:
    """For each seed, every combination of the varied options and the lambdas."""
    return [
        start.changed(
            lambda_=weight, penalty=penalty, **dict(zip(config.vary, values, strict=True))
        )
        for start in _starts(config)
        for penalty in (None, *(config.penalties or ()))
        for *values, weight in product(*config.vary.values(), sorted(config.lambdas))
    ]


def added_plans(config: Config, settings: dict[str, Any]) -> list[Plan]:
    """For each seed, one variant of --also."""
    fields = {OPTIONS[key].field.name: value for key, value in settings.items()}
    return [start.changed(**{"lambda_": Config().lambda_} | fields) for start in _starts(config)]


def thorough_plans(config: Config) -> list[Plan]:
    """For each baseline, the preset at the default lambda, if the sweep adds it."""
    settings = THOROUGH | {"lambda_": Config().lambda_}
    baselines = distinct([plan.baseline() for plan in varied_plans(config)])
    return [plan.changed(**settings) for plan in baselines] if config.add_thorough else []


def _starts(config: Config) -> list[Plan]:
    seeds = range(config.seed, config.seed + config.seeds)
    return [Plan(replace(config, seed=seed), config) for seed in seeds]
