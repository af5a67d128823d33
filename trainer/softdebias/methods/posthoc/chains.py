"""Reading the post-hoc methods that a user names: `leace`, `pca-2`, or `inlp+hard-names`."""

from collections.abc import Sequence

from softdebias.attribute.wordset import WordSet
from softdebias.errors import InputError
from softdebias.methods.posthoc.table import METHODS, all_methods
from softdebias.variant_names import Chain, Step, chain_name


def chains_of(names: Sequence[str], pca_ks: Sequence[int]) -> list[Chain]:
    """Parse method names into distinct chains. A bare `pca` gives a chain for each of `pca_ks`."""
    chains = list[Chain]()
    for name in names:
        if name in METHODS and METHODS[name].is_swept_over_k:
            chains += [(Step(name, k=k),) for k in sorted(pca_ks)]
        else:
            chains.append(tuple(map(_required_step, name.split("+"))))
    return list(dict.fromkeys(chains))


def is_chain(name: str) -> bool:
    """Return whether `name` parses as post-hoc methods, in which case nothing else may use it."""
    return all(map(_step_of, name.split("+")))


def require_names(chains: Sequence[Chain], wordset: WordSet) -> None:
    """Refuse a chain that uses first names if the word set has none."""
    for chain in chains:
        if not wordset.names and any(step.names for step in chain):
            problem = f"{chain_name(chain)} needs a word set with `names`"
            raise InputError("--posthoc", f"{problem}. Add them.")


def _required_step(text: str) -> Step:
    if step := _step_of(text):
        return step
    named = [f"{name}-names" for name, method in METHODS.items() if method.fit_with_names]
    raise InputError(
        "--posthoc",
        f"{text!r} is no method. Choose from {', '.join([*METHODS, *named])}. A number "
        "sets k, as in pca-2, and + makes a chain.",
    )


def _step_of(text: str) -> Step | None:
    """Parse `METHOD[-names][-K]`. Return None if there is no such method."""
    rest, _, number = text.rpartition("-")
    has_k = number.isascii() and number.isdecimal() and len(number) <= 6 and number[0] != "0"
    named = rest if has_k else text
    step = Step(
        named.removesuffix("-names"), named.endswith("-names"), int(number) if has_k else None
    )
    method = all_methods().get(step.method)
    return step if method and (method.fit_with_names or not step.names) else None
