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
    """The trainings and post-hoc methods of a run. Only this differs in `train` and `sweep`."""

    scored: list[Plan]  # seed by seed, with each baseline before its variants
    product: Plan | None = None  # the one training that the user is after; all ranks share it
    baselines: list[Plan] = field(default_factory=list)  # for probes' labels and the noise floor
    posthoc: list[Chain] = field(default_factory=list)  # chains to apply to each scored baseline
    plants: bool = False  # whether the trainings carry the planted-bias test

    @property
    def trained(self) -> list[Plan]:
        """Every plan that must be trained, each once."""
        return distinct(self.baselines + self.scored)

    def is_noise_floor(self, plan: Plan) -> bool:
        """Return whether `plan` is an extra baseline, trained only to be compared with another."""
        return all((one.name, one.seed) != (plan.name, plan.seed) for one in self.scored)


def distinct(plans: list[Plan]) -> list[Plan]:
    """Return one plan for each name and seed, in order of first appearance."""
    return list({(plan.name, plan.seed): plan for plan in plans}.values())


def varied_plans(config: Config) -> list[Plan]:
    """Return a plan for every combination of seed, penalty, varied options and lambda."""
    return [
        start.changed(
            lambda_=weight, penalty=penalty, **dict(zip(config.vary, values, strict=True))
        )
        for start in _starts(config)
        for penalty in (None, *(config.penalties or ()))
        for *values, weight in product(*config.vary.values(), sorted(config.lambdas))
    ]


def added_plans(config: Config, settings: dict[str, Any]) -> list[Plan]:
    """Return the plans of one variant of --also, one for each seed."""
    fields = {OPTIONS[key].field.name: value for key, value in settings.items()}
    return [start.changed(**{"lambda_": Config().lambda_} | fields) for start in _starts(config)]


def thorough_plans(config: Config) -> list[Plan]:
    """Return a plan of the thorough preset for each baseline, if the sweep adds the preset.

    These plans use the default lambda.
    """
    settings = THOROUGH | {"lambda_": Config().lambda_}
    baselines = distinct([plan.baseline() for plan in varied_plans(config)])
    return [plan.changed(**settings) for plan in baselines] if config.add_thorough else []


def _starts(config: Config) -> list[Plan]:
    seeds = range(config.seed, config.seed + config.seeds)
    return [Plan(replace(config, seed=seed), config) for seed in seeds]
