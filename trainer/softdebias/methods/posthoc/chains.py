"""Post-hoc variants by name: `leace`, `pca-2`, `hard-names`, or a chain, `inlp+hard-names`."""

from collections.abc import Sequence
from dataclasses import dataclass

from softdebias.attribute.wordset import WordSet
from softdebias.errors import InputError
from softdebias.methods.posthoc.table import METHODS, all_methods


@dataclass(frozen=True)
class Step:
    method: str
    names: bool
    k: int | None

    @property
    def takes_the_runs_k(self) -> bool:
        return all_methods()[self.method].k_counts_directions


def _step_of(text: str) -> Step | None:
    rest, _, number = text.rpartition("-")
    has_k = number.isascii() and number.isdecimal() and len(number) <= 6 and number[0] != "0"
    named = rest if has_k else text
    step = Step(
        named.removesuffix("-names"), named.endswith("-names"), int(number) if has_k else None
    )
    method = all_methods().get(step.method)
    return step if method and (method.fit_with_names or not step.names) else None


def is_chain(name: str) -> bool:
    return all(map(_step_of, name.split("+")))


def steps_of(chain: str) -> list[Step]:
    steps = []
    for text in chain.split("+"):
        if not (step := _step_of(text)):
            named = [f"{name}-names" for name, method in METHODS.items() if method.fit_with_names]
            raise InputError(
                "--posthoc",
                f"{text!r} is no method. Choose from {', '.join([*METHODS, *named])}. A number "
                "sets k, as in pca-2, and + makes a chain.",
            )
        steps.append(step)
    return steps


def chains_of(names: list[str], pca_ks: Sequence[int]) -> list[str]:
    """Checked, and with a method such as `pca` spelt out for each of its values of k."""
    chains = []
    for name in names:
        steps_of(name)
        if name in METHODS and METHODS[name].is_swept_over_k:
            chains += [f"{name}-{k}" for k in sorted(pca_ks)]
        else:
            chains.append(name)
    return list(dict.fromkeys(chains))


def require_names(chains: Sequence[str], wordset: WordSet) -> None:
    for chain in chains:
        if not wordset.names and any(step.names for step in steps_of(chain)):
            raise InputError("--posthoc", f"{chain} needs a word set with `names`. Add them.")
