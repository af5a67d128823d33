"""Post-hoc variants by name: `leace`, `pca-2`, `hard-names`, or a chain, `inlp+hard-names`."""

import re
from dataclasses import dataclass

from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.posthoc import METHODS

STEP = re.compile(rf"({'|'.join(METHODS)})(-names)?(?:-([1-9][0-9]{{0,5}}))?")


@dataclass(frozen=True)
class Step:
    method: str
    names: bool
    k: int | None

    @property
    def takes_the_runs_k(self) -> bool:
        return METHODS[self.method].k_counts_directions


def steps_of(chain: str) -> list[Step]:
    steps = []
    for text in chain.split("+"):
        found = STEP.fullmatch(text)
        if not found or (found[2] and not METHODS[found[1]].takes_names):
            named = [f"{name}-names" for name, method in METHODS.items() if method.takes_names]
            raise InputError(
                "--posthoc",
                f"{text!r} is no method. Choose from {', '.join([*METHODS, *named])}. A number "
                "sets k, as in pca-2, and + makes a chain.",
            )
        steps.append(Step(found[1], bool(found[2]), int(found[3]) if found[3] else None))
    return steps


def chains_of(names: list[str], config: Config) -> list[str]:
    """Checked, and with a method such as `pca` spelt out for each of its values of k."""
    chains = []
    for name in names:
        steps_of(name)
        if name in METHODS and (option := METHODS[name].sweep_ks):
            chains += [f"{name}-{k}" for k in sorted(getattr(config, option))]
        else:
            chains.append(name)
    return list(dict.fromkeys(chains))
