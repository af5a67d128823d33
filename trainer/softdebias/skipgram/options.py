"""The options of plain skip-gram training."""

import msgspec


class SkipGramOptions(msgspec.Struct, frozen=True):
    """The fields of `Config` that the training loop reads. Its help explains each."""

    epochs: int
    dim: int
    window: int
    negatives: int
    subsample: float
    learning_rate: float
    exchange_every: int
