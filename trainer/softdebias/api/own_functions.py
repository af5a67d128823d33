"""Separating a user's own functions from the options of a call, which keep only their names."""

import re
from collections.abc import Mapping
from typing import Any

from softdebias.config.options import OPTIONS
from softdebias.errors import InputError
from softdebias.methods.own import Function, OwnFunctions
from softdebias.methods.posthoc.chains import is_chain
from softdebias.store.folder import RunFolder

_NAME = re.compile(r"[^\W\d_]\w*(-(?!names$)[^\W\d]\w*)*")
_TAKEN = {"thorough", "baseline", "soft", "outside", "warmup", *OPTIONS}
_LONGEST = 60


def taken_from(options: dict[str, Any]) -> OwnFunctions:
    """Return the edits and penalties in `options`, and replace them there by their names."""
    edits, penalties = (_by_name(key, options.get(key) or {}) for key in ("edits", "penalties"))
    for key, functions in (("edits", edits), ("penalties", penalties)):
        if key in options:
            options[key] = list(functions) or None
    if (penalty := options.pop("penalty", None)) is not None:
        options["penalty"] = name_of(penalty)
        penalties = _by_name("penalty", {options["penalty"]: penalty})
    return OwnFunctions(edits, penalties)


def name_of(function: object) -> str:
    """Return the function's name, or "own" if that name is taken or unfit for a folder."""
    name = str(getattr(function, "__name__", ""))
    return name if _is_free(name) else "own"


def _by_name(key: str, functions: object) -> dict[str, Function]:
    if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
        example = (
            "a function" if key == "penalty" else 'functions by name, as in {"mine": function}'
        )
        raise InputError(key, f"this must be {example}.")
    for name in functions:
        if not (isinstance(name, str) and _is_free(name)):
            problem = "this name is taken, or unfit for a folder"
            raise InputError(repr(name), f"{problem}. Use letters, digits and _, as in my_edit2.")
    return dict(functions)


def _is_free(name: str) -> bool:
    folded = name.casefold()
    is_taken = folded.replace("-", "_") in _TAKEN or is_chain(folded) or RunFolder.is_reserved(name)
    return bool(_NAME.fullmatch(name)) and len(name) <= _LONGEST and not is_taken
