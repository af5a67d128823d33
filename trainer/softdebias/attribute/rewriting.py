"""Changing the words of a text that mark a class, whatever tokenizer reads it afterwards."""

import numpy as np
import regex

from softdebias.attribute.counterparts import swapped_in_texts
from softdebias.attribute.matching import MatchedWords
from softdebias.words.vocabulary import Rows, fold

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


class Replacing:
    """Rewrites a text by a table of lower-case words, and keeps each word's capitals."""

    def __init__(self, replacements: dict[str, str]) -> None:
        self.replacements = replacements

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Replacing) and self.replacements == other.replacements

    def __hash__(self) -> int:
        return hash(frozenset(self.replacements.items()))

    def __call__(self, text: str) -> str:
        return _WORD.sub(self._replaced, text)

    def _replaced(self, found: regex.Match[str]) -> str:
        word = found[0]
        if (new := self.replacements.get(word.lower())) is None:
            return word
        if word.isupper() and len(word) > 1:
            return new.upper()
        return new.capitalize() if word[0].isupper() else new


def twin(words: MatchedWords) -> Replacing:
    """Return the rewrite that turns paired words and first names into those of the next class."""
    return _by_rows(words, swapped_in_texts(words))


def namesake(words: MatchedWords) -> Replacing:
    """Return the rewrite that turns each first name into another of the same class."""
    targets = np.arange(len(words.vocabulary))
    targets[words.listed_names] = np.roll(words.listed_names, -1, axis=0)
    return _by_rows(words, targets)


def without_markers(words: MatchedWords) -> Replacing:
    """Return the rewrite that deletes markers and first names."""
    wordset = words.wordset
    lists = (*(wordset.markers or wordset.group_members), *wordset.names)
    return Replacing({fold(word): "" for listed in lists for word in listed})


def twin_without_markers(words: MatchedWords) -> Replacing:
    """Return the rewrite that deletes markers and first names, and swaps other paired words."""
    return Replacing(twin(words).replacements | without_markers(words).replacements)


def _by_rows(words: MatchedWords, targets: Rows) -> Replacing:
    known = words.vocabulary.words
    changed = np.flatnonzero(targets != np.arange(len(targets)))
    # Of a word's spellings, the most frequent decides.
    return Replacing({fold(known[row]): fold(known[targets[row]]) for row in changed[::-1]})
