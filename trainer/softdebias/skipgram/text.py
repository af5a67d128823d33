"""The corpus as segments of running text, and the passages in them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from softdebias.corpus.tokens import BOUNDARY, Corpus, Tokens

SEGMENT_TOKENS = 4096
# A longer line is about too many people to have one class, so it is cut into passages.
LONGEST_PASSAGE = 512
PASSAGE_TOKENS = 128
_SEGMENTS_AT_ONCE = 256

Random = Callable[[int], torch.Generator]  # gives a shard's random stream for a purpose


@dataclass
class Text:
    """A stretch of running text that ends in a boundary, with tensors of one entry a token."""

    tokens: Tensor
    documents: Tensor  # the number of each token's document, from 0
    random: Random
    labels: Tensor | None = None  # the classes that the corpus gives, from 1; 0 is none
    segments: Sequence[int] = ()  # which segments of the corpus these are, in their order here
    tags: Tensor | None = None  # numbers from 1 for the tokens that extra rows learn from, else 0
    # A lever may set these two. A negative's weight is then ratios[negative, the centre's class].
    classes: Tensor | None = None
    ratios: Tensor | None = None

    @staticmethod
    def of(rows: Tokens, device: torch.device, random: Random) -> Text:
        """Build a text from vocabulary rows, numbering its documents by their boundaries."""
        tokens = torch.from_numpy(rows).to(device)
        return Text(tokens, (tokens == BOUNDARY).cumsum(0, dtype=torch.int32), random)

    def look_up(self, by_row: Tensor) -> Tensor:
        """Return each token's entry in a table over the vocabulary, and 0 for a boundary."""
        return torch.cat([by_row.new_zeros(1), by_row]).index_select(0, self.tokens + 1)


def places_of(is_wanted: Tensor) -> Tensor:
    """Return the flat indices of the true entries. On a CPU, numpy is seven times as fast."""
    if is_wanted.is_cpu:
        return torch.from_numpy(np.flatnonzero(is_wanted.numpy()))
    return is_wanted.flatten().nonzero().squeeze(1)


def segment_count(corpus: Corpus) -> int:
    """Return how many segments the corpus has, counting a short last one."""
    return math.ceil(len(corpus.tokens) / SEGMENT_TOKENS)


def read_segments(
    corpus: Corpus, segments: list[int], device: torch.device, random: Random
) -> Text:
    """Return these segments as one text, each with a boundary added at its end."""

    def gather(values: NDArray[np.integer], filler: int) -> Tokens:
        rows = np.full((max(1, len(segments)), SEGMENT_TOKENS + 1), filler, dtype=np.int32)
        values = np.asarray(values)  # slices of a memmap are slow to make
        for row, segment in enumerate(segments):
            part = values[segment * SEGMENT_TOKENS : (segment + 1) * SEGMENT_TOKENS]
            rows[row, : len(part)] = part
        return rows.ravel()

    text = Text.of(gather(corpus.tokens, BOUNDARY), device, random)
    text.segments = segments
    if corpus.labels is not None:
        text.labels = torch.from_numpy(gather(corpus.labels, 0)).to(device)
    return text


def whole_corpus(corpus: Corpus) -> Iterator[tuple[int, Text]]:
    """Yield the corpus in order, in parts of bounded size, each with its first segment's number."""
    segments = range(segment_count(corpus))
    for first in segments[::_SEGMENTS_AT_ONCE]:
        part = list(segments[first : first + _SEGMENTS_AT_ONCE])
        yield first, read_segments(corpus, part, torch.device("cpu"), torch.Generator().manual_seed)


class Passages:
    """A text's division into passages: its lines, with the long ones cut into equal parts."""

    def __init__(self, text: Text) -> None:
        ends = places_of(text.tokens == BOUNDARY)
        lengths = ends.diff(prepend=ends.new_full((1,), -1)) - 1
        passages_of = torch.where(lengths > LONGEST_PASSAGE, lengths // PASSAGE_TOKENS, lengths > 0)
        line = torch.repeat_interleave(passages_of)
        within_line = (
            torch.arange(len(line), device=line.device)
            - (passages_of.cumsum(0) - passages_of)[line]
        )
        starts = (ends - lengths)[line] + within_line * lengths[line] // passages_of[line]
        # A boundary goes with the passage before it, and leading ones with the first.
        firsts = torch.zeros_like(text.tokens).index_fill_(0, starts[1:], 1)
        self._numbers = firsts.cumsum(0, dtype=torch.int32)
        self.count = max(1, len(starts))

    def tally(self, marks: Tensor, classes: int) -> Tensor:
        """Count the tokens with each class's mark, as [passage, class]. Marks count from 1."""
        places = places_of(marks != 0)
        cells = self._numbers[places] * classes + marks[places] - 1
        return cells.bincount(minlength=self.count * classes).view(self.count, classes)

    def spread(self, values: Tensor) -> Tensor:
        """Give each token the value of its passage."""
        return values.index_select(0, self._numbers)
