"""The options of one training: its name, its warm-up and its baseline."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from softdebias.config import Config
from softdebias.config.options import (
    LEVERS_OFF,
    OF_THE_BASELINE,
    OF_THE_PENALTY,
    OPTIONS,
    lever_settings,
    value_text,
)
from softdebias.methods.training.table import LEVERS
from softdebias.variant_names import family_name


@dataclass(frozen=True)
class Plan:
    """The settings of one training within a run."""

    config: Config  # with the seed, lambda and all other settings of this one training
    base: Config  # the config of the whole run
    is_warmup: bool = False

    @property
    def seed(self) -> int:
        return self.config.seed

    @property
    def is_baseline(self) -> bool:
        """Whether this is plain skip-gram, with no penalty and no other lever."""
        return not (self.config.lambda_ or lever_settings(self.config))

    @property
    def restarts(self) -> bool:
        """Whether training starts from fresh vectors after the warm-up.

        The baseline never does, since it would only repeat the warm-up.
        """
        return self.config.after_warmup == "restart" and not self.is_baseline

    @property
    def levers(self) -> list[str]:
        """The names of the levers that are on, in the order in which they act."""

        def is_set(option: str | None, default: bool) -> bool:
            return bool(getattr(self.config, option)) if option else default

        return [
            name
            for name, lever in LEVERS.items()
            if is_set(lever.option, True) and not is_set(lever.unless, False)
        ]

    @property
    def uses_direction(self) -> bool:
        """Whether any lever that is on works with the bias direction."""
        config = self.config
        return bool(config.lambda_ or config.refit or config.blind or config.decorrelation)

    @property
    def needs_pairs(self) -> bool:
        """Whether the vocabulary must have the word set's pairs."""
        config = self.config
        return self.uses_direction or bool(
            config.swap or (config.conditional and not config.class_field)
        )

    @property
    def needs_baseline(self) -> bool:
        """Whether a lever must study the trained baseline before this training can start."""
        return any(LEVERS[name].baseline_note for name in self.levers)

    @property
    def settings(self) -> dict[str, Any]:
        """The options, besides the levers, in which this plan differs from the run's config."""
        values = {key: getattr(self.config, key) for key in OF_THE_PENALTY + OF_THE_BASELINE}
        return {key: value for key, value in values.items() if value != getattr(self.base, key)}

    @property
    def name(self) -> str:
        """The variant's name, such as `lambda-10_thorough`."""
        start = "warmup" if self.is_warmup else f"lambda-{value_text(float(self.config.lambda_))}"
        family = family_name(self.config.penalty, lever_settings(self.config), self.settings)
        return f"{start}_{family}" if family else start

    @property
    def title(self) -> str:
        return f"{self.name}, seed {self.seed}"

    def changed(self, **settings: Any) -> "Plan":
        """Return a plan with these settings, and without options whose prerequisite is then off."""
        config = replace(self.config, **settings)
        for key, off in LEVERS_OFF.items():
            if (needed := OPTIONS[key].needs) and not getattr(config, needed):
                config = replace(config, **{key: off})
        plan = Plan(config if config.lambda_ else replace(config, penalty=None), self.base)
        return plan.baseline() if plan.is_baseline else plan

    def baseline(self) -> "Plan":
        """Return the plan without debiasing that has the same seed and skip-gram settings."""
        usual = {key: getattr(self.base, key) for key in OF_THE_PENALTY}
        return Plan(
            replace(self.config, lambda_=0.0, penalty=None, **LEVERS_OFF, **usual), self.base
        )

    def warmup(self) -> "Plan":
        """Return the plan of the warm-up: the baseline, plus the levers that act from step one."""
        early = (lever.option for lever in LEVERS.values() if lever.from_first_step)
        kept = {key: getattr(self.config, key) for key in (*early, "warmup") if key}
        return Plan(replace(self.baseline().config, **kept), self.base, is_warmup=True)
