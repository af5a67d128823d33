"""Which trainings a command needs, and what they are called."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

from msgspec.structs import replace

from softdebias.config import THOROUGH, Config
from softdebias.config.options import (
    LEVERS_OFF,
    OF_THE_BASELINE,
    OF_THE_PENALTY,
    OPTIONS,
    lever_settings,
    value_text,
)
from softdebias.levers.table import LEVERS


@dataclass(frozen=True)
class Plan:
    config: Config  # with the seed, lambda and all other settings of this one training
    base: Config  # the run's own
    is_warmup: bool = False

    @property
    def seed(self) -> int:
        return self.config.seed

    @property
    def is_baseline(self) -> bool:
        return not (self.config.lambda_ or lever_settings(self.config))

    @property
    def restarts(self) -> bool:
        """The baseline would only repeat the warm-up, so it goes on from there."""
        return self.config.after_warmup == "restart" and not self.is_baseline

    @property
    def levers(self) -> list[str]:
        return [name for name, lever in LEVERS.items() if lever.is_on(self.config)]

    @property
    def uses_direction(self) -> bool:
        config = self.config
        return bool(config.lambda_ or config.refit or config.blind or config.decorrelation)

    @property
    def needs_baseline(self) -> bool:
        return any(LEVERS[name].baseline_note for name in self.levers)

    @property
    def settings(self) -> dict[str, Any]:
        """The options, besides the levers, in which it differs from the run."""
        values = {key: getattr(self.config, key) for key in OF_THE_PENALTY + OF_THE_BASELINE}
        return {key: value for key, value in values.items() if value != getattr(self.base, key)}

    @property
    def name(self) -> str:
        levers, thorough = lever_settings(self.config), THOROUGH[self.config.preset_version]
        parts = ["warmup" if self.is_warmup else f"lambda-{value_text(float(self.config.lambda_))}"]
        if thorough.items() <= levers.items():
            parts.append("thorough")
            levers = {key: value for key, value in levers.items() if key not in thorough}
        for key, value in (levers | self.settings).items():
            is_switch = isinstance(LEVERS_OFF.get(key), bool)
            parts.append(key.replace("_", "-") + ("" if is_switch else f"-{value_text(value)}"))
        return "_".join(parts)

    @property
    def title(self) -> str:
        return f"{self.name}, seed {self.seed}"

    def changed(self, **settings: Any) -> "Plan":
        config = replace(self.config, **settings)
        for key, off in LEVERS_OFF.items():
            if (needed := OPTIONS[key].needs) and not getattr(config, needed):
                config = replace(config, **{key: off})
        plan = Plan(config, self.base)
        return plan.baseline() if plan.is_baseline else plan

    def baseline(self) -> "Plan":
        """The one that shares its seed and its skip-gram settings."""
        usual = {key: getattr(self.base, key) for key in OF_THE_PENALTY}
        return Plan(replace(self.config, lambda_=0.0, **LEVERS_OFF, **usual), self.base)

    def warmup(self) -> "Plan":
        early = (lever.option for lever in LEVERS.values() if lever.from_first_step)
        kept = {key: getattr(self.config, key) for key in (*early, "warmup") if key}
        return Plan(replace(self.baseline().config, **kept), self.base, is_warmup=True)


@dataclass(frozen=True)
class Agenda:
    """All that differs between `train` and `sweep`."""

    scored: list[Plan]  # seed by seed, with each baseline before its variants
    product: Plan | None = None  # the one training that the user is after; all ranks share it
    baselines: list[Plan] = field(default_factory=list)  # for probes' labels and the noise floor
    posthoc: list[str] = field(default_factory=list)  # chains to apply to each scored baseline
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
        start.changed(lambda_=weight, **dict(zip(config.vary, values, strict=True)))
        for start in _starts(config)
        for *values, weight in product(*config.vary.values(), sorted(config.lambdas))
    ]


def added_plans(config: Config, settings: dict[str, Any]) -> list[Plan]:
    """For each seed, one variant of --also."""
    fields = {OPTIONS[key].field.name: value for key, value in settings.items()}
    return [start.changed(**{"lambda_": Config().lambda_} | fields) for start in _starts(config)]


def thorough_plans(config: Config) -> list[Plan]:
    """For each baseline, the preset at the default lambda, if the sweep adds it."""
    settings = THOROUGH[config.preset_version] | {"lambda_": Config().lambda_}
    baselines = distinct([plan.baseline() for plan in varied_plans(config)])
    return [plan.changed(**settings) for plan in baselines] if config.add_thorough else []


def _starts(config: Config) -> list[Plan]:
    seeds = range(config.seed, config.seed + config.seeds)
    return [Plan(replace(config, seed=seed), config) for seed in seeds]
