"""Counterfactual substitution: in some documents, paired words change places."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from softdebias.attribute.counterparts import counterpart_rows
from softdebias.corpus.tokens import BOUNDARY
from softdebias.errors import InputError
from softdebias.methods.training.lever import Lever
from softdebias.skipgram.text import Text, places_of

_STREAM = 4


class Swap(Lever):
    """The lever that replaces words by their counterparts in a random share of the documents."""

    class Options(Lever.Options, frozen=True):
        swap: float
        swap_names: bool

    options: Options
    option = "swap"

    def prepare(self) -> None:
        if self.options.swap_names and not len(self.words.names):
            problem = (
                "the corpus has none of the word set's `names`. List some there, or go without."
            )
            raise InputError("--swap-names", problem)

    @property
    def uses_names(self) -> bool:
        return self.options.swap_names

    def shape(self, text: Text) -> None:
        tokens = text.tokens
        share = self.options.swap
        (size, width) = self._tables.shape
        count = int(text.documents[-1]) + 1
        draws = torch.rand(
            count, generator=text.random(_STREAM), dtype=torch.float32, device=self.device
        )
        # The swapped documents are split evenly among the other classes.
        shifts = ((draws < share) * (1 + draws / share * (size - 1)).clamp(max=size - 1)).int()
        shifts = shifts.index_select(0, text.documents)
        text.tokens = self._tables.view(-1).index_select(0, shifts * width + tokens + 1)
        starters = tokens.new_tensor([BOUNDARY, *self._rows(*self.words.wordset.phrase_starters)])
        for rule in self.words.wordset.swap:
            if len(rows := self._rows(rule.word, rule.to, rule.to_at_phrase_end or rule.to)) == 3:
                places = places_of((tokens == rows[0]) & (shifts > 0))
                text.tokens[places[torch.isin(tokens[places + 1], starters)]] = rows[2]

    def expected_counts(self, counts: Tensor) -> Tensor:
        """Return the expected value of per-word `counts` once the text is swapped."""
        share = self.options.swap
        tables = self._tables[1:, 1:].to(counts.device)
        expected = counts * (1 - share)
        for table in tables:
            expected.index_add_(0, table, counts, alpha=share / len(tables))
        return expected

    def _rows(self, *words: str) -> list[int]:
        return [row for row in map(self.words.vocabulary.find, words) if row is not None]

    @cached_property
    def _tables(self) -> Tensor:
        """Lookup tables, of which number n maps a word to its counterpart n classes further on.

        They are indexed by token + 1, so that BOUNDARY has an entry.
        """
        groups = self.words.disjoint_groups(self.uses_names)
        rows = np.arange(BOUNDARY, len(self.words.vocabulary), dtype=np.int32)
        tables = np.tile(rows, (self.words.class_count, 1))  # [shift, token + 1]
        for shift in range(1, len(tables)):
            tables[shift, 1:] = counterpart_rows(self.words, groups, shift)
        return torch.from_numpy(tables).to(self.device)
