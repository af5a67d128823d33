"""Planted spellings, which ride along as centres and teach the context table nothing.

Each learns from the contexts and negatives of some occurrences of a real word. That word still
learns from them too, so the real vectors have the same bytes with riders or without.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from softdebias.training.batches import SHARED_NEGATIVES, Blocks
from softdebias.training.skipgram import Model, SkipGram, damped_rates, most_load, slot_loads
from softdebias.training.text import SEGMENT_TOKENS, Text

# With this many riders for each occurrence in a step, a rider is seldom in one step twice.
_RIDERS_AN_OCCURRENCE = 8


@dataclass(frozen=True)
class Planting:
    """Riders are numbered as [word, kind, class]. Kind 0 follows the class, and 1 is a placebo."""

    words: NDArray[np.intp]  # their rows
    classes: int
    positions: NDArray[np.int64]  # of the planted occurrences in the corpus
    riders: NDArray[np.int64]  # [occurrence, kind]: the two that learn from it
    note: str  # what was planted, for the reader

    @property
    def rider_count(self) -> int:
        return len(self.words) * 2 * self.classes

    def mark(self, text: Text, segments: list[int]) -> None:
        segment, offset = np.divmod(self.positions, SEGMENT_TOKENS)
        found, order = np.flatnonzero(np.isin(segment, segments)), np.argsort(segments)
        rows = order[np.searchsorted(segments, segment[found], sorter=order)]
        planted = np.zeros(len(text.tokens), np.int32)
        planted[rows * (SEGMENT_TOKENS + 1) + offset[found]] = found + 1
        text.planted = torch.from_numpy(planted).to(text.tokens.device)


class Riders:
    def __init__(
        self, planting: Planting, window: int, negatives: int, device: torch.device
    ) -> None:
        step = max(4, planting.rider_count // _RIDERS_AN_OCCURRENCE)
        self._skipgram = SkipGram(window, negatives, step, device, centres=1)
        self._riders = torch.from_numpy(planting.riders).to(device)
        self._window = torch.arange(2 * window + 1, device=device)

    def descend(self, model: Model, blocks: Blocks, learning_rate: float) -> None:
        assert model.riders is not None
        dim = model.riders.shape[1]
        most = most_load(learning_rate)
        for step in self._alone(blocks).steps(self._skipgram.blocks_per_step):
            rows = step.centres.flatten()
            centres = model.riders.index_select(0, rows).view(len(step), -1, dim)
            outputs = model.outputs.index_select(0, step.outputs.flatten()).view(len(step), -1, dim)
            pull = self._skipgram.pull(centres, outputs, step)
            loads = slot_loads(pull.abs(), outputs)
            rates = damped_rates(model.riders, rows, loads, learning_rate, most)
            steps = torch.bmm(pull.mul_(rates.view(len(step), -1, 1)), outputs)
            model.riders.index_add_(0, rows, steps.view(-1, dim))

    def _alone(self, blocks: Blocks) -> Blocks:
        """A block for each planted occurrence, whose two centres stand in the same place."""
        assert blocks.planted is not None
        block, centre = blocks.planted.nonzero().unbind(1)
        window = block[:, None], centre[:, None] + self._window
        return Blocks(
            self._riders[blocks.planted[block, centre] - 1],
            torch.cat([blocks.outputs[window], blocks.outputs[block, -SHARED_NEGATIVES:]], dim=1),
            blocks.documents[window],
            len(block),
            classes=None if blocks.classes is None else blocks.classes[block, centre, None],
            ratios=blocks.ratios,
        )
