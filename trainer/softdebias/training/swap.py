"""Counterfactual substitution: in some documents, paired words change places."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from softdebias.corpus.tokens import BOUNDARY

if TYPE_CHECKING:
    from softdebias.wordsets.matching import MatchedWords


class Swap:
    def __init__(
        self, words: MatchedWords, share: float, names: bool, device: torch.device
    ) -> None:
        self._share = share
        groups = words.disjoint_groups(with_names=names)
        size = words.rank + 1
        # Read at token + 1, so that BOUNDARY has an entry. Table n moves a word n classes on.
        tables = np.tile(np.arange(BOUNDARY, len(words.vocabulary), dtype=np.int32), (size, 1))
        for shift in range(1, size):
            tables[shift, groups + 1] = np.roll(groups, -shift, axis=1)
        self._rules = []
        for rule in words.swap_rules:
            tables[1:, rule.word + 1] = rule.to
            if rule.to_at_phrase_end is not None:
                self._rules.append((rule.word, rule.to_at_phrase_end))
        starts_phrase = np.zeros(tables.shape[1], dtype=bool)
        starts_phrase[[0, *(words.phrase_starters + 1)]] = True
        self._tables = torch.from_numpy(tables).to(device)
        self._starts_phrase = torch.from_numpy(starts_phrase).to(device)

    def apply(self, tokens: Tensor, documents: Tensor, stream: torch.Generator | None) -> Tensor:
        """`tokens` is running text that ends in a boundary, and `documents` numbers it from 0."""
        size, width = self._tables.shape
        draws = torch.rand(int(documents[-1]) + 1, generator=stream, device=tokens.device)
        # The swapped documents are split evenly among the other classes.
        shifts = (
            (draws < self._share) * (1 + draws / self._share * (size - 1)).clamp(max=size - 1)
        ).int()
        shifts = shifts.index_select(0, documents)
        swapped = self._tables.view(-1).index_select(0, shifts * width + tokens + 1)
        at_phrase_end = self._starts_phrase.index_select(0, tokens.roll(-1) + 1) & (shifts > 0)
        for word, replacement in self._rules:
            swapped.masked_fill_(at_phrase_end & (tokens == word), replacement)
        return swapped
