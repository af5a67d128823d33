"""Training the planted spellings, as extra rows of the table of word vectors.

Each learns from the contexts and negatives of some occurrences of a real word. That word still
learns from them too, so the real vectors have the same bytes with a planting or without.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES, Blocks
from softdebias.skipgram.loop import step_kind
from softdebias.skipgram.options import SkipGramOptions
from softdebias.skipgram.step import Model
from softdebias.skipgram.text import SEGMENT_TOKENS, Text, places_of

# With this many spellings for each occurrence in a step, a spelling is seldom in one step twice.
_SPELLINGS_AN_OCCURRENCE = 8


@dataclass(frozen=True)
class Planting:
    """The made-up spellings of the planted-bias test, and the occurrences that they learn from.

    Spellings are numbered as [word, kind, class]. Kind 0 follows the class; 1 is a placebo.
    """

    words: NDArray[np.intp]  # the rows of the real words that get spellings
    classes: int
    positions: NDArray[np.int64]  # [occurrence]: its place in the corpus
    spellings: NDArray[np.int64]  # [occurrence, kind]: the two that learn from it
    note: str  # what was planted, for the reader

    @property
    def spelling_count(self) -> int:
        return len(self.words) * 2 * self.classes


class PlantedRows:
    """Trains the planted spellings beside the real words, as the training loop's `ExtraRows`."""

    def __init__(self, planting: Planting, options: SkipGramOptions, device: torch.device) -> None:
        window = options.window
        self._planting = planting
        step = max(4, planting.spelling_count // _SPELLINGS_AN_OCCURRENCE)
        self._skipgram = step_kind(device, options.dim)(
            window, options.negatives, step, device, centres=1
        )
        self._spellings = torch.from_numpy(planting.spellings).to(device)
        self._window = torch.arange(2 * window + 1, device=device)

    def __len__(self) -> int:
        return self._planting.spelling_count

    def shape(self, text: Text) -> None:
        """Tag each planted occurrence in the text with its number."""
        segment, offset = np.divmod(self._planting.positions, SEGMENT_TOKENS)
        found = np.flatnonzero(np.isin(segment, text.segments))
        order = np.argsort(text.segments)
        places = order[np.searchsorted(text.segments, segment[found], sorter=order)]
        tags = np.zeros(len(text.tokens), np.int32)
        tags[places * (SEGMENT_TOKENS + 1) + offset[found]] = found + 1
        text.tags = torch.from_numpy(tags).to(text.tokens.device)

    def descend(self, model: Model, blocks: Blocks, learning_rate: float) -> None:
        """Train the spellings on the planted occurrences in `blocks`."""
        own = Model(model.extra_rows, model.outputs)
        self._skipgram.descend_centres(own, self._own_blocks(blocks), learning_rate)

    def _own_blocks(self, blocks: Blocks) -> Blocks:
        """Return a block for each planted occurrence, with its two spellings as the centre word."""
        assert blocks.tags is not None
        places = places_of(blocks.tags != 0)
        block = places // CENTRES
        centre = places % CENTRES
        window = centre[:, None] + self._window  # [occurrence, context]
        outputs = blocks.outputs.index_select(0, block)
        return Blocks(
            self._spellings[blocks.tags[block, centre] - 1],
            torch.cat([outputs.gather(1, window), outputs[:, -SHARED_NEGATIVES:]], dim=1),
            blocks.documents.index_select(0, block).gather(1, window),
            len(block),
            classes=None if blocks.classes is None else blocks.classes[block, centre, None],
            ratios=blocks.ratios,
        )
