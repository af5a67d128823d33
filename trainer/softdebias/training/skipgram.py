"""The skip-gram loss on blocks, and its gradient step by three batched matrix products."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from softdebias.training.batches import CENTRES, SHARED_NEGATIVES, Blocks

MIN_BLOCKS_A_THREAD = 8


@dataclass(frozen=True)
class Model:
    inputs: Tensor  # the word vectors
    outputs: Tensor  # the context vectors
    # The planted spellings. A lever does to them what it does to the debiased words' vectors.
    riders: Tensor | None = None

    def tables(self) -> dict[str, Tensor]:
        return {name: table for name, table in vars(self).items() if table is not None}

    def clone(self) -> "Model":
        return Model(**{name: table.clone() for name, table in self.tables().items()})

    def to(self, device: torch.device) -> "Model":
        return Model(**{name: table.to(device) for name, table in self.tables().items()})


def empty_table(rows: int, dim: int, device: torch.device) -> Tensor:
    """numpy asks the system for huge pages, which make random rows quicker to reach."""
    if device.type == "cpu":
        return torch.from_numpy(np.empty((rows, dim), np.float32))
    return torch.empty((rows, dim), device=device)


class SkipGram:
    def __init__(
        self,
        window: int,
        negatives: int,
        blocks_per_step: int,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
        centres: int = CENTRES,
    ) -> None:
        self.blocks_per_step = blocks_per_step
        self._window = window
        self._negative_share = negatives / SHARED_NEGATIVES
        contexts = torch.arange(centres + 2 * window, device=device, dtype=dtype)
        distance = (contexts - contexts[window:-window, None]).abs()
        # The chance that word2vec's randomly shortened window reaches this far.
        self._band = ((window - distance + 1) / window).clamp(min=0) * (distance > 0)
        self._labels = torch.cat([torch.ones_like(contexts), contexts.new_zeros(SHARED_NEGATIVES)])

    def pair_weights(self, blocks: Blocks) -> Tensor:
        """How much each [block, centre, output] pair counts in the loss."""
        centre_documents = blocks.documents[:, self._window : -self._window, None]
        positive = (centre_documents == blocks.documents[:, None, :]) * self._band
        negative = positive.sum(dim=2, keepdim=True) * self._negative_share
        if blocks.ratios is not None and blocks.classes is not None:
            negatives = blocks.outputs[:, None, -SHARED_NEGATIVES:]
            negative = negative * blocks.ratios[negatives, blocks.classes[:, :, None]]
        return torch.cat([positive, negative.expand(-1, -1, SHARED_NEGATIVES)], dim=2)

    def loss(self, model: Model, blocks: Blocks) -> Tensor:
        """The mean loss per centre token. It is differentiable, and it specifies `step`."""
        scores = model.inputs[blocks.centres] @ model.outputs[blocks.outputs].mT
        losses = softplus(scores * (1 - 2 * self._labels))
        return (self.pair_weights(blocks) * losses).sum() / max(1, blocks.token_count)

    def pull(self, centres: Tensor, outputs: Tensor, blocks: Blocks) -> Tensor:
        """For a pair with score s, minus the loss's derivative: weight * (label - sigmoid(s))."""
        pull = torch.bmm(centres, outputs.mT).sigmoid_()
        return torch.sub(self._labels, pull, out=pull).mul_(self.pair_weights(blocks))

    def descend(self, model: Model, blocks: Blocks, learning_rate: float, damping: Model) -> None:
        for step in blocks.steps(self.blocks_per_step):
            self.step(model, step, learning_rate, damping)

    def step(
        self, model: Model, blocks: Blocks, learning_rate: float | Tensor, damping: Model
    ) -> None:
        """Descend on the loss summed over tokens, with each row's step scaled by `damping`."""
        centre_rows, output_rows = blocks.centres.flatten(), blocks.outputs.flatten()
        count, dim = len(blocks), model.inputs.shape[1]
        centres = model.inputs.index_select(0, centre_rows).view(count, -1, dim)
        outputs = model.outputs.index_select(0, output_rows).view(count, -1, dim)
        pull = self.pull(centres, outputs, blocks)
        centre_rates = damping.inputs.index_select(0, centre_rows).mul_(learning_rate)
        output_rates = damping.outputs.index_select(0, output_rows).mul_(learning_rate)
        centre_steps = torch.bmm(pull * centre_rates.view(count, -1, 1), outputs)
        output_steps = torch.bmm(pull.mul_(output_rates.view(count, 1, -1)).mT, centres)
        model.inputs.index_add_(0, centre_rows, centre_steps.view(-1, dim))
        model.outputs.index_add_(0, output_rows, output_steps.view(-1, dim))
