"""Words and their row numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from softdebias.words.tokenizer import normalize

Rows = NDArray[np.intp]
_ENOUGH_TO_TELL = 2000
# A BPE model has a second token for a word, used at the start of a text. Its key ends in this
# soft hyphen, which `fold` removes, so both keys match the word.
AT_TEXT_START = "\u00ad"


def fold(word: str) -> str:
    """Return the form shared by spellings that differ in case, joining or a last full stop."""
    if word.isascii() and word.isalnum():
        return word.lower()
    form = normalize(word).replace(" ", "_").replace("\u00a0", "_").replace("-", "_")
    # After a number or another stop, as in "3." and "u.s.", it is part of the word.
    return form[:-1] if form.endswith(".") and form[:-1].isalpha() else form


class Vocabulary:
    """Maps distinct words to their rows. The most frequent word usually comes first."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.rows = {word: row for row, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def folded(self) -> list[str]:
        """Return each row's word after `fold`."""
        return [fold(word) for word in self.words]

    @cached_property
    def _first_row_by_fold(self) -> dict[str, int]:
        return {form: row for row, form in reversed(list(enumerate(self.folded)))}

    @cached_property
    def is_unranked(self) -> bool:
        """Tell whether the words are shuffled or alphabetical, so a row is no frequency rank."""
        is_shuffled = len(self) >= _ENOUGH_TO_TELL and not self._starts_short(300)
        return is_shuffled or self.is_alphabetical

    @cached_property
    def has_short_words_first(self) -> bool:
        """Tell whether short words come first, as they do in order of frequency."""
        return self._starts_short(100) and not self.is_unranked

    def _starts_short(self, count: int) -> bool:
        """Tell whether the first words are short, as every language's common words are."""
        first = np.mean([len(word) for word in self.words[:count]])
        sample = np.mean([len(word) for word in self.words[:: max(1, len(self) // 2000)]])
        return bool(first < 0.88 * sample)

    @cached_property
    def is_alphabetical(self) -> bool:
        """Tell from a sample whether the words are in alphabetical order."""
        sample = self.words[:: max(1, len(self) // 200)]

        def rises(step: int) -> bool:
            pairs = list(zip(sample, sample[step:], strict=False))
            return sum(a <= b or a.lower() <= b.lower() for a, b in pairs) >= 0.98 * len(pairs)

        return len(sample) >= 100 and rises(1) and rises(len(sample) // 2)

    def find(self, word: str) -> int | None:
        """Return the row of the exact word, or else of its most frequent other spelling."""
        row = self.rows.get(word)
        return self._first_row_by_fold.get(fold(word)) if row is None else row

    def shared_rows(self, other: "Vocabulary") -> tuple[Rows, Rows]:
        """Return the rows, here and in `other`, of the words that both have, in this order.

        A row of `other` serves once: for its exact word, else for its most frequent spelling.
        """
        if other is self:
            return np.arange(len(self)), np.arange(len(self))
        claims = {other.rows[word]: row for word, row in self.rows.items() if word in other.rows}
        for word, row in self.rows.items():
            if (found := other.find(word)) is not None:
                claims.setdefault(found, row)
        pairs = np.array(sorted((row, found) for found, row in claims.items()), dtype=np.intp)
        here, there = pairs.reshape(-1, 2).T
        return here, there


def shared_words(first: Vocabulary, *others: Vocabulary) -> tuple[Vocabulary, list[Rows]]:
    """Return the words that all vocabularies have, and their rows in each.

    The words keep the order and the spelling of the first vocabulary.
    """
    rows = np.full((1 + len(others), len(first)), -1)  # [vocabulary, word of the first]
    rows[0] = np.arange(len(first))
    for found, other in zip(rows[1:], others, strict=True):
        here, there = first.shared_rows(other)
        found[here] = there
    kept = rows[:, (rows >= 0).all(axis=0)]
    if kept.shape[1] == len(first):
        return first, list(kept)
    return Vocabulary([first.words[row] for row in kept[0].tolist()]), list(kept)
