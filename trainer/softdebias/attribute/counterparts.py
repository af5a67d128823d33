"""Which words stand for each other across the classes, such as he and she, or John and Mary."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from softdebias.attribute.exempt import CLITICS
from softdebias.attribute.matching import MatchedWords
from softdebias.words.vocabulary import AT_TEXT_START, Rows, Vocabulary


def counterpart_rows(words: MatchedWords, groups: Iterable[Rows], shift: int = 1) -> Rows:
    """[row]: its counterpart, `shift` classes on, by these groups and then by the swap rules."""
    counterparts = np.arange(len(words.vocabulary))
    for group in groups:
        counterparts[group] = np.roll(group, -shift)
    for rule in words.wordset.swap:
        for word, to in _spellings((rule.word, rule.to), words.vocabulary):
            if word is not None and to is not None:
                counterparts[word] = to
    return counterparts


def swapped_in_texts(words: MatchedWords) -> Rows:
    """[row]: for a test, which swaps all that it can. First names are paired as listed."""
    groups = *words.listed_names, *words.control, *words.groups_in_every_case()
    return counterpart_rows(words, groups)


def linked_rows(words: MatchedWords) -> list[Rows]:
    """Words that a group or a swap rule links, such as him, his, her and hers, in each spelling."""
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
    """The members' rows as they are listed, and then as he/she, He/She and HE/SHE."""
    yield [vocabulary.find(word) for word in group]
    for recased, ending in product((str.lower, str.title, str.upper), endings):
        yield [vocabulary.rows.get(recased(word) + ending) for word in group]
