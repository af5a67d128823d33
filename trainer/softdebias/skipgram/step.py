"""The skip-gram loss on blocks, and its gradient step by three batched matrix products.

A pair's *pull* is weight * (label - sigmoid(score)), which is minus the derivative of its loss.

A row gets the sum of its updates in a step, all computed from the tables at the step's start.
Applied one after another, each would see the error that the earlier ones left. Summed, they do not,
so a large sum overshoots. A row's *load* is the sum of |pull| * |other vector|^2 over its pairs.
Times the learning rate, it bounds how far the row's update moves its scores. A row with too much
load is *damped*: it takes a lower rate in that step. On random walks, the word vectors have a lower
limit than the context vectors, for the reason that `walks.py` gives.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, softplus

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES, Blocks

MIN_BLOCKS_A_THREAD = 8
# The limit on a row's learning rate times its load. From 16, some settings diverge. At 4, ordinary
# text learns as fast as with any higher limit.
MOST_SCORE_CHANGE = 4.0
HIGHEST_DAMPED_RATE = 0.25  # a higher learning rate is a mistake, which damping must not hide


@dataclass(frozen=True)
class Model:
    """The two tables that skip-gram trains: word vectors and context vectors."""

    inputs: Tensor  # [words + extra rows, dim]
    outputs: Tensor  # [words, dim]: the context vectors

    @property
    def word_vectors(self) -> Tensor:
        """A view of `inputs` without the extra rows, which must not enter any estimate."""
        return self.inputs[: len(self.outputs)]

    @property
    def extra_rows(self) -> Tensor:
        """A view of the rows of `inputs` beyond the vocabulary, such as planted spellings."""
        return self.inputs[len(self.outputs) :]

    def tables(self) -> dict[str, Tensor]:
        """Return both tables by name."""
        return {"inputs": self.inputs, "outputs": self.outputs}

    def clone(self) -> "Model":
        """Return a copy that shares no memory with this model."""
        return Model(self.inputs.clone(), self.outputs.clone())

    def to(self, device: torch.device) -> "Model":
        """Return the model on `device`. Tables that are already there are not copied."""
        return Model(self.inputs.to(device), self.outputs.to(device))


def empty_table(rows: int, dim: int, device: torch.device) -> Tensor:
    """Allocate an uninitialised float32 table.

    On a CPU numpy does it, since it asks for huge pages, which make random rows quicker to reach.
    """
    if device.type == "cpu":
        return torch.from_numpy(np.empty((rows, dim), np.float32))
    return torch.empty((rows, dim), dtype=torch.float32, device=device)


def most_load(learning_rate: float) -> float:
    """Return the highest load that a row can have without being damped."""
    return MOST_SCORE_CHANGE / min(learning_rate, HIGHEST_DAMPED_RATE)


def slot_loads(sizes: Tensor, others: Tensor) -> Tensor:
    """Return the load of each slot (a centre or an output of a block), as a flat [block, slot].

    `sizes` is |pull| as [block, slot, other], and `others` is [block, other, dim].
    """
    return torch.bmm(sizes, others.square().sum(dim=2, keepdim=True)).flatten()


def damped_rates(
    table: Tensor, rows: Tensor, loads: Tensor, rate: float | Tensor, most: float | Tensor
) -> Tensor:
    """Return each slot's learning rate, from the total load of all slots that have its row."""
    row_loads = table.new_zeros(len(table)).index_add_(0, rows, loads).index_select(0, rows)
    return rate / (row_loads / most).clamp_(min=1)


class SkipGram:
    """The skip-gram loss and step in plain torch. Subclasses make the step faster on a device."""

    def __init__(
        self,
        window: int,
        negatives: int,
        blocks_per_step: int,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
        centres: int = CENTRES,
        shrinks_windows: bool = True,
        word_load_share: float = 1.0,
    ) -> None:
        self.blocks_per_step = blocks_per_step
        self.word_load_share = word_load_share  # of the limit on a load, for the word vectors
        pairs = window + 1 if shrinks_windows else 2 * window
        self.centre_weight = pairs * (negatives + 1)  # total pair weight, in a long document
        self._window = window
        self._negative_share = negatives / SHARED_NEGATIVES
        contexts = torch.arange(centres + 2 * window, device=device, dtype=dtype)
        distance = (contexts - contexts[window:-window, None]).abs()
        # The chance that word2vec's randomly shortened window reaches this far.
        self._band = ((window - distance + 1) / window).clamp(min=0) * (distance > 0)
        if not shrinks_windows:
            self._band = self._band.sign()
        self._labels = torch.cat([torch.ones_like(contexts), contexts.new_zeros(SHARED_NEGATIVES)])

    def pair_weights(self, blocks: Blocks) -> Tensor:
        """Return how much each pair counts in the loss, as [block, centre, output]."""
        centre_documents = blocks.documents[:, self._window : -self._window, None]
        positive = (centre_documents == blocks.documents[:, None, :]) * self._band
        negative = positive.sum(dim=2, keepdim=True) * self._negative_share
        if blocks.ratios is not None and blocks.classes is not None:
            negatives = blocks.outputs[:, None, -SHARED_NEGATIVES:]
            negative = negative * blocks.ratios[negatives, blocks.classes[:, :, None]]
        return torch.cat([positive, negative.expand(-1, -1, SHARED_NEGATIVES)], dim=2)

    def loss(self, model: Model, blocks: Blocks) -> Tensor:
        """Return the mean loss per centre token. It is differentiable, and it specifies `step`."""
        scores = (
            embedding(blocks.centres, model.inputs) @ embedding(blocks.outputs, model.outputs).mT
        )
        losses = softplus(scores * (1 - 2 * self._labels))
        return (self.pair_weights(blocks) * losses).sum() / max(1, blocks.token_count)

    def pull(self, centres: Tensor, outputs: Tensor, blocks: Blocks) -> Tensor:
        """Return each pair's weight * (label - sigmoid(score)), as [block, centre, output]."""
        pull = torch.bmm(centres, outputs.mT).sigmoid_()
        return torch.sub(self._labels, pull, out=pull).mul_(self.pair_weights(blocks))

    def descend(
        self, model: Model, blocks: Blocks, learning_rate: float, frozen: Tensor | None = None
    ) -> None:
        """Train on all the blocks, step by step. Word vectors that are `frozen` do not change."""
        for step in blocks.steps(self.blocks_per_step):
            self.step(model, step, learning_rate, most_load(learning_rate), frozen)

    def step(
        self,
        model: Model,
        blocks: Blocks,
        rate: float | Tensor,
        most: float | Tensor,
        frozen: Tensor | None,
    ) -> None:
        """Descend on the loss summed over tokens, damping the rows with more load than `most`."""
        centre_rows = blocks.centres.flatten()
        output_rows = blocks.outputs.flatten()
        count = len(blocks)
        dim = model.inputs.shape[1]
        centres = model.inputs.index_select(0, centre_rows).view(count, -1, dim)
        outputs = model.outputs.index_select(0, output_rows).view(count, -1, dim)
        pull = self.pull(centres, outputs, blocks)
        sizes = pull.abs()
        centre_loads = slot_loads(sizes, outputs)
        output_loads = slot_loads(sizes.mT, centres)
        word_most = most * self.word_load_share
        centre_rates = damped_rates(model.inputs, centre_rows, centre_loads, rate, word_most)
        output_rates = damped_rates(model.outputs, output_rows, output_loads, rate, most)
        if frozen is not None:
            centre_rates.masked_fill_(frozen.index_select(0, centre_rows), 0)
        centre_steps = torch.bmm(pull * centre_rates.view(count, -1, 1), outputs)
        output_steps = torch.bmm(pull.mul_(output_rates.view(count, 1, -1)).mT, centres)
        model.inputs.index_add_(0, centre_rows, centre_steps.view(-1, dim))
        model.outputs.index_add_(0, output_rows, output_steps.view(-1, dim))

    def descend_centres(self, model: Model, blocks: Blocks, rate: float) -> None:
        """Train only the centres' word vectors, and leave the context vectors as they are.

        The centres of one block must all stand at the same position in the text.
        """
        dim = model.inputs.shape[1]
        most = most_load(rate) * self.word_load_share
        for step in blocks.steps(self.blocks_per_step):
            rows = step.centres.flatten()
            centres = model.inputs.index_select(0, rows).view(len(step), -1, dim)
            outputs = model.outputs.index_select(0, step.outputs.flatten()).view(len(step), -1, dim)
            pull = self.pull(centres, outputs, step)  # [block, centre, output]
            loads = slot_loads(pull.abs(), outputs)
            rates = damped_rates(model.inputs, rows, loads, rate, most)
            updates = torch.bmm(pull.mul_(rates.view(len(step), -1, 1)), outputs)
            model.inputs.index_add_(0, rows, updates.view(-1, dim))
