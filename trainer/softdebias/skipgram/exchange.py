"""Merging what several processes learnt from their own parts of the corpus."""

import torch
from torch import Tensor

from softdebias.skipgram.ranks import Ranks
from softdebias.skipgram.step import Model

# Updates that agree are merged to this many times their mean. From 2 on, training can oscillate.
OVERSHOOT = 1.5
_FREQUENT_ROWS = 10_000


class Exchange:
    """A merger of the processes' updates, which adds those that differ and damps those that agree.

    A rare word's updates come from different text, so averaging would starve it. A frequent word's
    all correct the same error, so adding would overshoot. Each row's sum is therefore scaled by
    OVERSHOOT * (sum of squared lengths) / (squared length of the sum), at most 1.

    Along the direction that all rows of the other table share, every process corrects one error
    with all of its rows. That part of an update is averaged.
    """

    def __init__(self, model: Model, ranks: Ranks, frequencies: Model) -> None:
        self._agreed = model.clone()
        self._ranks = ranks
        self._frequencies = frequencies

    def remember(self, model: Model) -> None:
        """Keep a copy of the model that all processes hold, before they train apart."""
        self._agreed.inputs.copy_(model.inputs)
        self._agreed.outputs.copy_(model.outputs)

    def merge(self, model: Model) -> None:
        """Set `model` to the remembered one plus the merged updates. All processes must call it."""
        agreed = self._agreed
        frequencies = self._frequencies
        self._merge(model.inputs, agreed.inputs, self._shared(agreed.outputs, frequencies.outputs))
        self._merge(model.outputs, agreed.outputs, self._shared(agreed.inputs, frequencies.inputs))

    def _shared(self, table: Tensor, frequencies: Tensor) -> Tensor:
        """Return the table's main direction, as the leading process finds it.

        Machines may differ on its sign, or on which of several equally strong directions it is.
        """
        direction = _main_direction(table, frequencies)
        self._ranks.copy_from_leader(direction)
        return direction

    def _merge(self, table: Tensor, agreed: Tensor, shared: Tensor) -> None:
        """Merge one table in place. The part of each update along `shared` is averaged."""
        update = table.sub_(agreed)
        along = update @ shared
        update.addr_(along, shared, alpha=-1)
        sums = torch.stack([along, update.norm(dim=1).square_()])
        self._ranks.add_up(update)
        self._ranks.add_up(sums)
        along, apart = sums
        together = update.norm(dim=1).square_().clamp_(min=1e-30)
        update.mul_((OVERSHOOT * apart / together).clamp_(max=1)[:, None])
        update.addr_(along / self._ranks.size, shared).add_(agreed)


def _main_direction(table: Tensor, frequencies: Tensor) -> Tensor:
    """Return the top uncentred principal axis of the frequent rows, weighted by frequency."""
    rows = table[:_FREQUENT_ROWS].nan_to_num(0, 0, 0).double()  # the loop reports a divergence
    moments = (rows * frequencies[:_FREQUENT_ROWS, None]).T @ rows
    direction: Tensor = torch.linalg.eigh(moments)[1][:, -1].to(table.dtype)
    return direction.contiguous()
