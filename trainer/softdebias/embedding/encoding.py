"""From texts to vectors: a splitter finds the rows, and their mean is a text's vector."""

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
import tokenizers
from scipy.sparse import csr_array

from softdebias.embedding.word_tokenizer import UNKNOWN, same_rules
from softdebias.geometry import Matrix, unit
from softdebias.words.keys import rules_for
from softdebias.words.tokenizer import Tokenizer, any_of
from softdebias.words.vocabulary import Vocabulary


@dataclass(frozen=True)
class Bags:
    """Texts as bags of tokens: how often each text uses each row of a table."""

    counts: csr_array  # [text, row]
    known: int  # how many of the `tokens` have a row
    tokens: int  # counted in all texts, or in a sample of them


class Splitter(Protocol):
    """A tokenizer that gives bags.

    Equal splitters give equal bags, so the variants of a comparison can share them.
    """

    def __hash__(self) -> int: ...

    def bags(self, texts: Sequence[str]) -> Bags:
        """Count the rows that each text uses."""
        ...


@dataclass(frozen=True, eq=False)
class Encoder:
    """A splitter with a table of rows, which encodes a text as the mean of its tokens' rows."""

    splitter: Splitter
    rows: Matrix
    normalizes: bool = False
    lengths: Matrix | None = None  # [row]: each row's length, if `rows` are unit vectors

    def pool(self, bags: Bags) -> Matrix:
        """Return each bag's mean row, as [text, dim]. A text with no known token is all zeros."""
        sizes = np.maximum(1, bags.counts.sum(axis=1), dtype=np.float32)
        weights = bags.counts if self.lengths is None else csr_array(bags.counts * self.lengths)
        means: Matrix = (weights @ self.rows) / sizes[:, None]
        return unit(means) if self.normalizes else means

    def encode(self, texts: Sequence[str]) -> Matrix:
        """Return the vectors of these texts, as [text, dim]."""
        return self.pool(self.splitter.bags(texts))


@dataclass(frozen=True)
class WordSplitter:
    """The splitter of plain word vectors. It splits as a model exported from them would."""

    vocabulary: Vocabulary
    trained_by: Tokenizer

    def bags(self, texts: Sequence[str]) -> Bags:
        """Count the words of each text."""
        _, tokenizer = _tokenizers(self)
        stretches, in_texts = _stretches(self, texts)
        codes = tokenizer.encode_batch_fast(stretches)
        count = len(self.vocabulary)
        with_unknown = in_texts @ counted((code.ids for code in codes), count + 1)
        is_known = np.arange(count) != tokenizer.token_to_id(UNKNOWN)
        counts = csr_array(with_unknown[:, :count] * is_known)
        known, tokens = (int(one.data.sum(dtype=np.float64)) for one in (counts, with_unknown))
        return Bags(counts, known, tokens)


@lru_cache(maxsize=1)
def _tokenizers(splitter: WordSplitter) -> tuple[Tokenizer, tokenizers.Tokenizer]:
    """Return the splitter's rules, and the same rules as a tokenizer of the tokenizers library."""
    rules = rules_for(splitter.vocabulary.words, splitter.trained_by)
    return rules, same_rules(rules, splitter.vocabulary.words)


def _stretches(splitter: WordSplitter, texts: Sequence[str]) -> tuple[list[str], csr_array]:
    """Split texts at spaces, and return the distinct stretches and their [text, stretch] counts.

    Stretches repeat, so this lets each be tokenised once. A known phrase stays one stretch.
    """
    rules, _ = _tokenizers(splitter)
    stretches: dict[str, int] = {}
    in_texts = _numbered((text.split() for text in texts), stretches)
    present = set(re.findall(r"\w+", " ".join(stretches).lower()))
    phrases = [
        phrase
        for phrase in rules.keys or rules.prepared_phrases
        if " " in phrase and present.issuperset(re.findall(r"\w+", phrase.lower()))
    ]
    if phrases:
        pattern = re.compile(rf"(?i)[^\w\s]*{any_of(sorted(phrases))}\S*|\S+")
        stretches = {}
        in_texts = _numbered(map(pattern.findall, texts), stretches)
    return list(stretches), in_texts


def counted(lists: Iterable[Iterable[int]], width: int | None = None) -> csr_array:
    """Count how often each list has each number, as a sparse [list, number] matrix."""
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
    """Count the strings of each list, and give each new string the next number in `numbers`."""
    return counted([numbers.setdefault(text, len(numbers)) for text in one] for one in lists)
