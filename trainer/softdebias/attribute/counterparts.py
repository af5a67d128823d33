"""Which words stand for each other across the classes, such as he and she, or John and Mary."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from softdebias.attribute.exempt import CLITICS
from softdebias.attribute.matching import MatchedWords
from softdebias.words.vocabulary import AT_TEXT_START, Rows, Vocabulary


def counterpart_rows(words: MatchedWords, groups: Iterable[Rows], shift: int = 1) -> Rows:
    """Map each row to its counterpart in the class `shift` places on, or else to itself.

    The swap rules overrule the groups.
    """
    counterparts = np.arange(len(words.vocabulary))
    for group in groups:
        counterparts[group] = np.roll(group, -shift)
    for rule in words.wordset.swap:
        for word, to in _spellings((rule.word, rule.to), words.vocabulary):
            if word is not None and to is not None:
                counterparts[word] = to
    return counterparts


def linked_rows(words: MatchedWords) -> list[Rows]:
    """Return the sets of rows that groups or swap rules link, such as him, his, her and hers.

    Each spelling, such as Him, His, Her and Hers, is a set of its own.
    """
    wordset = words.wordset
    rules = [(rule.word, rule.to, rule.to_at_phrase_end or rule.to) for rule in wordset.swap]
    endings = ("", AT_TEXT_START, *(f"'{clitic}" for clitic in CLITICS))
    linked = DisjointSet()
    for group in (*wordset.definitional, *wordset.equalize, *wordset.control, *rules):
        for spelling in _spellings(group, words.vocabulary, endings):
            found = [row for row in spelling if row is not None]
            for row in found:
                linked.add(row)
                linked.merge(row, found[0])
    return [np.array(sorted(rows)) for rows in linked.subsets() if len(rows) > 1]


def _spellings(
    group: Sequence[str], vocabulary: Vocabulary, endings: Sequence[str] = ("",)
) -> Iterator[list[int | None]]:
    """Yield the members' rows as they are listed, and then as he/she, He/She and HE/SHE."""
    yield [vocabulary.find(word) for word in group]
    for recased, ending in product((str.lower, str.title, str.upper), endings):
        yield [vocabulary.rows.get(recased(word) + ending) for word in group]
