"""The names of variants. Each is made from what the variant is, and is never parsed again."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from softdebias.config import THOROUGH
from softdebias.config.options import LEVERS_OFF, OF_THE_BASELINE, value_text


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """One post-hoc method in a chain of them."""

    method: str
    names: bool = False  # whether it also removes the direction between first names
    k: int | None = None  # if the user named one


Chain = tuple[Step, ...]


def chain_name(chain: Sequence[Step]) -> str:
    """Return a name such as `leace`, `pca-2` or `inlp+hard-names`."""
    return "+".join(
        step.method + "-names" * step.names + (f"-{step.k}" if step.k else "") for step in chain
    )


def family_name(
    penalty: str | None, levers: Mapping[str, float], settings: Mapping[str, Any]
) -> str:
    """Return the part of a training's name that follows its lambda, such as `thorough_dim-50`."""
    parts = [penalty] if penalty else []
    if THOROUGH.items() <= levers.items():
        parts.append("thorough")
        levers = {key: value for key, value in levers.items() if key not in THOROUGH}
    for key, value in {**levers, **settings}.items():
        is_switch = isinstance(LEVERS_OFF.get(key), bool)
        parts.append(key.replace("_", "-") + ("" if is_switch else f"-{value_text(value)}"))
    return "_".join(parts)


def baseline_suffix(settings: Mapping[str, Any]) -> str:
    """Return the end of the name that all variants of one baseline share, such as `_dim-50`."""
    own = family_name(None, {}, {key: settings[key] for key in OF_THE_BASELINE if key in settings})
    return f"_{own}" if own else ""
