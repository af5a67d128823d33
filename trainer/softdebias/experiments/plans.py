"""Which trainings a command needs, and what they are called."""

from dataclasses import dataclass
from itertools import product

from msgspec.structs import replace

from softdebias.config import LEVERS_OFF, THOROUGH, Config

WARMUP = "warmup"


@dataclass(frozen=True)
class Plan:
    config: Config  # with the seed, lambda and levers of this one training
    is_warmup: bool = False

    @property
    def seed(self) -> int:
        return self.config.seed

    @property
    def is_plain(self) -> bool:
        return not (self.config.lambda_ or self.config.levers)

    @property
    def restarts(self) -> bool:
        """Plain skip-gram would only repeat the warm-up, so it goes on from there."""
        return self.config.after_warmup == "restart" and not self.is_plain

    @property
    def name(self) -> str:
        if self.is_warmup:
            return WARMUP
        levers, parts = self.config.levers, [f"lambda-{_number(self.config.lambda_)}"]
        if THOROUGH.items() <= levers.items():
            parts.append("thorough")
            levers = {key: value for key, value in levers.items() if key not in THOROUGH}
        for key, value in levers.items():
            is_switch = isinstance(LEVERS_OFF[key], bool)
            parts.append(key.replace("_", "-") + ("" if is_switch else f"-{_number(value)}"))
        return "_".join(parts)

    def warmup(self) -> "Plan":
        return Plan(twin_of(self.config).config, is_warmup=True)


def _number(value: float) -> str:
    """Short, but never the same for two different numbers."""
    return repr(float(value)).removesuffix(".0")


def twin_of(config: Config, seed: int | None = None) -> Plan:
    seed = config.seed if seed is None else seed
    return Plan(replace(config, seed=seed, lambda_=0.0, **LEVERS_OFF))


def train_plans(config: Config) -> list[Plan]:
    return [twin_of(config), Plan(config)] if config.decorrelation else [Plan(config)]


def sweep_plans(config: Config) -> list[Plan]:
    """The variants to compare, seed by seed, with the twin first."""
    plans: list[Plan] = []
    for seed in range(config.seed, config.seed + config.seeds):
        variants = [twin_of(config, seed)]
        for *values, weight in product(*config.vary.values(), sorted(config.lambdas)):
            varied = dict(zip(config.vary, values, strict=True))
            variant = replace(config, seed=seed, lambda_=weight, **varied)
            names_too = variant.swap_names and variant.swap > 0
            variants.append(Plan(replace(variant, swap_names=names_too)))
        plans += {plan.name: plan for plan in variants}.values()
    return plans


def baseline_seeds(config: Config) -> range:
    """A sweep of one seed trains a second baseline, for the noise floor and the probes' labels."""
    return range(config.seed, config.seed + max(2, config.seeds))
