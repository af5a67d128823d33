"""Which trainings a command needs, and what they are called."""

from dataclasses import dataclass, field
from itertools import product

from msgspec.structs import replace

from softdebias.config import THOROUGH, Config
from softdebias.config.options import LEVERS_OFF, OPTIONS, lever_settings
from softdebias.levers.table import LEVERS


@dataclass(frozen=True)
class Plan:
    config: Config  # with the seed, lambda and levers of this one training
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
    def needs_baseline(self) -> bool:
        return any(LEVERS[name].baseline_note for name in self.levers)

    @property
    def name(self) -> str:
        settings, thorough = lever_settings(self.config), THOROUGH[self.config.preset_version]
        parts = ["warmup" if self.is_warmup else f"lambda-{_number(self.config.lambda_)}"]
        if thorough.items() <= settings.items():
            parts.append("thorough")
            settings = {key: value for key, value in settings.items() if key not in thorough}
        for key, value in settings.items():
            is_switch = isinstance(LEVERS_OFF[key], bool)
            parts.append(key.replace("_", "-") + ("" if is_switch else f"-{_number(value)}"))
        return "_".join(parts)

    def warmup(self) -> "Plan":
        early = (lever.option for lever in LEVERS.values() if lever.from_first_step)
        kept = {key: getattr(self.config, key) for key in early if key}
        return Plan(replace(baseline_of(self.config, self.seed).config, **kept), is_warmup=True)


@dataclass(frozen=True)
class Agenda:
    """All that differs between `train` and `sweep`."""

    scored: list[Plan]  # seed by seed, with the baseline first if there is one
    product: Plan | None = None  # the one training that the user is after; all ranks share it
    baselines: list[Plan] = field(default_factory=list)  # for probes' labels and the noise floor
    posthoc: list[str] = field(default_factory=list)  # methods to apply to each seed's baseline
    plants: bool = False  # whether the trainings carry the planted-bias test

    @property
    def trained(self) -> list[Plan]:
        return list({(p.name, p.seed): p for p in self.baselines + self.scored}.values())


def _number(value: float) -> str:
    """Short, but never the same for two different numbers."""
    return repr(float(value)).removesuffix(".0")


def baseline_of(config: Config, seed: int) -> Plan:
    return Plan(replace(config, seed=seed, lambda_=0.0, **LEVERS_OFF))


def thorough_plans(config: Config) -> list[Plan]:
    """For each seed, the preset at the default lambda, if the sweep adds it."""
    settings = LEVERS_OFF | THOROUGH[config.preset_version] | {"lambda_": Config().lambda_}
    seeds = range(config.seed, config.seed + config.seeds) if config.add_thorough else ()
    return [Plan(replace(config, seed=seed, **settings)) for seed in seeds]


def varied_plans(config: Config) -> list[Plan]:
    """For each seed, the baseline and then every combination of the varied options and lambdas."""
    plans: list[Plan] = []
    for seed in range(config.seed, config.seed + config.seeds):
        variants = [baseline_of(config, seed)]
        for *values, weight in product(*config.vary.values(), sorted(config.lambdas)):
            varied = dict(zip(config.vary, values, strict=True))
            variant = replace(config, seed=seed, lambda_=weight, **varied)
            for key, off in LEVERS_OFF.items():
                if (needed := OPTIONS[key].needs) and not getattr(variant, needed):
                    variant = replace(variant, **{key: off})
            variants.append(Plan(variant))
        plans += {plan.name: plan for plan in variants}.values()
    return plans
