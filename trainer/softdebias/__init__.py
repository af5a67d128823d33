"""Train word embeddings under a bias penalty, and compare them with post-hoc debiasing.

The names in `__all__` are the public Python surface. Every submodule is internal.
"""

from typing import TYPE_CHECKING, Any

from softdebias.errors import DivergedError, InputError, SoftdebiasError

if TYPE_CHECKING:
    from softdebias.api.functions import (
        Sweep,
        analyze,
        compare,
        convert,
        debias,
        evaluate,
        export,
        inspect,
        sweep,
        train,
    )
    from softdebias.api.modules import ProjectionPenalty, to_torch
    from softdebias.api.word2vec import Word2Vec
    from softdebias.methods.own import Attribute

__all__ = [
    "Attribute",
    "DivergedError",
    "InputError",
    "ProjectionPenalty",
    "SoftdebiasError",
    "Sweep",
    "Word2Vec",
    "analyze",
    "compare",
    "convert",
    "debias",
    "evaluate",
    "export",
    "inspect",
    "sweep",
    "to_torch",
    "train",
]


def __getattr__(name: str) -> Any:
    """Loads torch only when it is needed, so that `softdebias --help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'softdebias' has no attribute {name!r}")
    from softdebias.api import functions, modules, word2vec
    from softdebias.methods import own

    return next(
        getattr(one, name) for one in (modules, word2vec, functions, own) if hasattr(one, name)
    )
