"""Merging what several processes learnt from their own parts of the corpus."""

from softdebias.training.ranks import Ranks
from softdebias.training.skipgram import Model


class Exchange:
    """Adds up updates that differ, and averages updates that agree.

    A rare word's updates come from different text, so averaging would starve it. A frequent
    word's all correct the same error, so adding would overshoot. For each row, the sum is scaled
    by (sum of squared lengths) / (squared length of the sum), at most 1: that is 1 for orthogonal
    updates and 1 / ranks for equal ones, as in Adasum (Maleki et al. 2021).
    """

    def __init__(self, model: Model, ranks: Ranks) -> None:
        self._agreed = model.clone()
        self._ranks = ranks

    def merge(self, model: Model) -> None:
        tables = zip(
            (model.inputs, model.outputs), (self._agreed.inputs, self._agreed.outputs), strict=True
        )
        for table, agreed in tables:
            update = table.sub_(agreed)
            apart = update.norm(dim=1).square_()
            self._ranks.add_up(update)
            self._ranks.add_up(apart)
            scale = (apart / update.norm(dim=1).square_().clamp_(min=1e-30)).clamp_(max=1)
            update.mul_(scale[:, None]).add_(agreed)

    def remember(self, model: Model) -> None:
        """Call when all ranks hold the same model, before they train apart."""
        self._agreed.inputs.copy_(model.inputs)
        self._agreed.outputs.copy_(model.outputs)
