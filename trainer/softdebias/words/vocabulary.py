"""Words and their row numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from softdebias.words.tokenizer import normalize

Rows = NDArray[np.intp]
_ENOUGH_TO_TELL = 2000
# Ends the key of a model's second token for a word, as BPE has one for a text's first word.
# It is a soft hyphen, so the key folds to the word.
AT_TEXT_START = "\u00ad"


def fold(word: str) -> str:
    """The form that spellings share when they differ in case, joining or a last full stop."""
    if word.isascii() and word.isalnum():
        return word.lower()
    form = normalize(word).replace(" ", "_").replace("\u00a0", "_").replace("-", "_")
    # After a number or another stop, as in "3." and "u.s.", it is part of the word.
    return form[:-1] if form.endswith(".") and form[:-1].isalpha() else form


class Vocabulary:
    """Distinct words, the most frequent first."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.rows = {word: row for row, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def folded(self) -> list[str]:
        return [fold(word) for word in self.words]

    @cached_property
    def _first_row_by_fold(self) -> dict[str, int]:
        return {form: row for row, form in reversed(list(enumerate(self.folded)))}

    @cached_property
    def is_unranked(self) -> bool:
        """If so, a word's row says nothing of its frequency."""
        is_shuffled = len(self) >= _ENOUGH_TO_TELL and not self._starts_short(300)
        return is_shuffled or self.is_alphabetical

    @cached_property
    def has_short_words_first(self) -> bool:
        return self._starts_short(100) and not self.is_unranked

    def _starts_short(self, count: int) -> bool:
        """A sign of an order by frequency, since in every language the common words are short."""
        first = np.mean([len(word) for word in self.words[:count]])
        sample = np.mean([len(word) for word in self.words[:: max(1, len(self) // 2000)]])
        return bool(first < 0.88 * sample)

    @cached_property
    def is_alphabetical(self) -> bool:
        sample = self.words[:: max(1, len(self) // 200)]

        def rises(step: int) -> bool:
            pairs = list(zip(sample, sample[step:], strict=False))
            return sum(a <= b or a.lower() <= b.lower() for a, b in pairs) >= 0.98 * len(pairs)

        return len(sample) >= 100 and rises(1) and rises(len(sample) // 2)

    def find(self, word: str) -> int | None:
        """The row of the exact word, else of its most frequent other spelling."""
        row = self.rows.get(word)
        return self._first_row_by_fold.get(fold(word)) if row is None else row

    def shared_rows(self, other: "Vocabulary") -> tuple[Rows, Rows]:
        """Rows here and rows in `other` of the words that both have, in this order.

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
    """The words that all have, in the first one's order and spelling, and each one's rows."""
    rows = np.full((1 + len(others), len(first)), -1)  # [vocabulary, word of the first]
    rows[0] = np.arange(len(first))
    for found, other in zip(rows[1:], others, strict=True):
        here, there = first.shared_rows(other)
        found[here] = there
    kept = rows[:, (rows >= 0).all(axis=0)]
    if kept.shape[1] == len(first):
        return first, list(kept)
    return Vocabulary([first.words[row] for row in kept[0].tolist()]), list(kept)
