"""The Python face of the commands. Import these names from `softdebias`."""

from softdebias.api.functions import Sweep, analyze, debias, evaluate, sweep, train
from softdebias.api.modules import ProjectionPenalty, to_torch

__all__ = [
    "ProjectionPenalty",
    "Sweep",
    "analyze",
    "debias",
    "evaluate",
    "sweep",
    "to_torch",
    "train",
]
