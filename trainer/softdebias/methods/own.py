"""A user's own edits and penalties, which act like built-in methods for the length of one call."""

import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.errors import FunctionError, InputError
from softdebias.geometry import Matrix

Function = Callable[[Any, "Attribute"], Any]


@dataclass(frozen=True, eq=False)
class Attribute:
    """The attribute to remove, such as gender, as a user's edit or penalty receives it.

    An edit gets numpy arrays, and a penalty gets tensors.

    Args:
        direction: [k, dim], orthonormal. For pairs it points towards the first class.
        debiased: [words], true for those to free of the attribute.
        pairs: [pair, class], the rows of words such as he and she. No word is in two.
        names: [rank by frequency, class], the rows of first names.
        vocabulary: each row's word.
    """

    direction: Any
    debiased: Any
    pairs: Any
    names: Any
    vocabulary: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class OwnFunctions:
    """The post-hoc edits and training penalties that a user passed to one call, by name."""

    edits: Mapping[str, Function] = field(default_factory=dict)
    penalties: Mapping[str, Function] = field(default_factory=dict)


_given: ContextVar[OwnFunctions] = ContextVar("own functions")


def own_functions() -> OwnFunctions:
    """Return the user's functions for the current call. There are none outside `using`."""
    return _given.get(OwnFunctions())


@contextmanager
def using(functions: OwnFunctions) -> Iterator[None]:
    """Make `functions` the result of `own_functions` inside the `with` block."""
    before = _given.set(functions)
    try:
        yield
    finally:
        _given.reset(before)


def require_given(edits: tuple[str, ...], penalties: tuple[str, ...]) -> None:
    """Raise `InputError` if a named edit or penalty was not passed to the current call."""
    given = own_functions()
    for name in (*(set(edits) - given.edits.keys()), *(set(penalties) - given.penalties.keys())):
        kind = "edit" if name in edits else "penalty"
        raise InputError(name, f"no function is stored. Pass this {kind} again, from Python.")


def attribute_of(words: MatchedWords, direction: Matrix, row_count: int) -> Attribute:
    """Build the `Attribute` for a table of `row_count` rows.

    Rows beyond the vocabulary are planted spellings, the artificial words that measure bias. They
    get random names, so that they pass for rare words to debias.
    """
    extra = row_count - len(words.vocabulary)
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (extra, 9))
    return Attribute(
        direction.astype(np.float32),
        np.pad(words.debiased, (0, extra), constant_values=True),
        words.in_class_order(words.disjoint_groups()),
        words.names.copy(),
        (*words.vocabulary.words, *map("".join, letters)),
    )


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turn an exception in the block into a `FunctionError` that names the user's function.

    A `MemoryError` passes through unchanged.
    """
    try:
        yield
    except (FunctionError, MemoryError):
        raise
    except Exception as error:
        raise FunctionError(name, f"your function raised {type(error).__name__}.") from error


def show_failure(error: FunctionError) -> None:
    """Report a failure of the user's function when the call carries on without it.

    It is a Python warning, since the calling program may have no log.
    """
    trace = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
    warnings.warn(f"{error}\n{trace}", RuntimeWarning, stacklevel=1)
