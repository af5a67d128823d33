"""The table of levers, in the order in which they act."""

from softdebias.methods.training.conditional import Conditional
from softdebias.methods.training.decorrelation import Decorrelation
from softdebias.methods.training.lever import Lever
from softdebias.methods.training.own_penalty import OwnPenalty
from softdebias.methods.training.projection import Projection
from softdebias.methods.training.refit import Blind, Refit
from softdebias.methods.training.swap import Swap

LEVERS: dict[str, type[Lever]] = {
    "conditional": Conditional,
    "swap": Swap,
    "decorrelation": Decorrelation,
    "projection": Projection,
    "own_penalty": OwnPenalty,
    "refit": Refit,
    "blind": Blind,
}
