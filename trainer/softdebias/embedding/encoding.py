"""From texts to vectors: a splitter finds the rows, and their mean is a text's vector."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import regex
from scipy.sparse import csr_array

from softdebias.geometry import Matrix, unit
from softdebias.words.keys import rules_for
from softdebias.words.tokenizer import PLAIN_WORD, Tokenizer, any_of, normalize
from softdebias.words.vocabulary import Vocabulary

Rewrite = Callable[[str], str]  # it changes words, each by itself


@dataclass(frozen=True)
class Bags:
    counts: csr_array  # [text, row]
    known: int  # of so many tokens, in all texts or in a sample of them
    tokens: int


class Splitter(Protocol):
    """Equal splitters give equal bags, so the variants of a comparison can share them."""

    def __hash__(self) -> int: ...

    def bags(self, texts: Sequence[str], rewrite: Rewrite | None = None) -> Bags: ...


@dataclass(frozen=True)
class Encoder:
    splitter: Splitter
    rows: Matrix
    normalizes: bool = False

    def pool(self, bags: Bags) -> Matrix:
        """[text, dim]. A text with no known token is all zeros."""
        sizes = np.maximum(1, bags.counts.sum(axis=1), dtype=np.float32)
        means: Matrix = (bags.counts @ self.rows) / sizes[:, None]
        return unit(means) if self.normalizes else means

    def encode(self, texts: Sequence[str]) -> Matrix:
        return self.pool(self.splitter.bags(texts))


@dataclass(frozen=True)
class WordSplitter:
    """For plain word vectors. A word in another case is found too, and punctuation is no word."""

    vocabulary: Vocabulary
    trained_by: Tokenizer

    def bags(self, texts: Sequence[str], rewrite: Rewrite | None = None) -> Bags:
        # The stretches between spaces repeat, so each distinct one is tokenised once.
        stretches: dict[str, int] = {}
        in_texts = _numbered((text.split() for text in texts), stretches)
        rules = self._rules(stretches)
        if phrases := [one for one in rules.keys or rules.prepared_phrases if " " in one]:
            pattern = re.compile(rf"(?i)[^\w\s]*{any_of(sorted(phrases))}\S*|\S+")
            stretches = {}
            in_texts = _numbered(map(pattern.findall, texts), stretches)
        words: dict[str, int] = {}
        in_stretches = _numbered(map(rules, map(rewrite or str, stretches)), words)
        rows = [self.vocabulary.find(word) for word in words]
        in_vocabulary = counted(
            ([] if row is None else [row] for row in rows), len(self.vocabulary)
        )
        tokens = in_texts.sum(axis=0, dtype=np.float64) @ in_stretches.sum(axis=1)
        counts = in_texts @ (in_stretches @ in_vocabulary)
        return Bags(counts, int(counts.data.sum(dtype=np.float64)), int(tokens))

    def _rules(self, stretches: Iterable[str]) -> Tokenizer:
        """With only the keys that these texts can hold, which keeps the pattern small."""
        words_in = regex.compile(PLAIN_WORD).findall
        present = set(words_in(normalize(" ".join(stretches))))

        def is_wanted(key: str) -> bool:
            words = words_in(key.lower())
            return key == "n't" or (bool(words) and present.issuperset(words))

        return rules_for(self.vocabulary.words, self.trained_by, is_wanted)


def counted(lists: Iterable[Iterable[int]], width: int | None = None) -> csr_array:
    """[list, number]: how often each list has each number."""
    numbers = array("i")
    ends = array("q", [0])
    for one in lists:
        numbers.extend(one)
        ends.append(len(numbers))
    columns = np.asarray(numbers)
    width = int(columns.max(initial=-1)) + 1 if width is None else width
    ones = np.ones(len(columns), np.float32)
    counts = csr_array((ones, columns, np.asarray(ends)), shape=(len(ends) - 1, width))
    counts.sum_duplicates()
    return counts


def _numbered(lists: Iterable[list[str]], numbers: dict[str, int]) -> csr_array:
    """`numbers` is filled with the strings, as they come."""
    return counted([numbers.setdefault(text, len(numbers)) for text in one] for one in lists)
