"""The table of levers, in the order in which they act."""

from softdebias.levers.conditional import Conditional
from softdebias.levers.decorrelation import Decorrelation
from softdebias.levers.lever import Lever
from softdebias.levers.projection import Projection
from softdebias.levers.refit import Blind, Refit
from softdebias.levers.swap import Swap

LEVERS: dict[str, type[Lever]] = {
    "conditional": Conditional,
    "swap": Swap,
    "decorrelation": Decorrelation,
    "projection": Projection,
    "refit": Refit,
    "blind": Blind,
}
