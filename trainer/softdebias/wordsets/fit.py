"""Whether a built-in word set is in the vocabulary's language.

Any large vocabulary has some English words. Only in English are the gender pairs frequent ones.
"""

import math
from functools import cache

from softdebias.config import WORD_SETS
from softdebias.errors import InputError
from softdebias.words.vocabulary import Vocabulary
from softdebias.wordsets.loading import load_wordset
from softdebias.wordsets.wordset import Groups, WordSet

# In English vectors the best pair is within the first 200 words, and so it is in German ones.
ALWAYS_FREQUENT = 300
ALWAYS_RARE = 5000
CLEARLY_BETTER = 10  # times the rank


def require_fit(wordset: WordSet, vocabulary: Vocabulary, source: str) -> None:
    name = next((name for name in WORD_SETS if _groups(name) == wordset.definitional), None)
    if name is None or not vocabulary.has_short_words_first:
        return
    # The other attributes' words are rare anywhere, so gender's show the language.
    witness = name if wordset.attribute == "gender" else WORD_SETS[0]
    rank = min(_best_rank(name, vocabulary), _best_rank(witness, vocabulary))
    rare_from = min(max(ALWAYS_FREQUENT, len(vocabulary) / 2), ALWAYS_RARE)
    better = better_set(wordset, vocabulary, below=rank / CLEARLY_BETTER)
    if math.isfinite(rank) and (rank > rare_from or better):
        mend = f"Pass --words {better}." if better else "List its own pairs, for --pairs."
        raise InputError(
            source,
            f"the pairs of {name} are rare here: the most frequent is at rank {rank + 1:,} of "
            f"{len(vocabulary):,}. So the text seems to be in another language, whose bias they "
            f"would miss. {mend}",
        )


def better_set(wordset: WordSet, vocabulary: Vocabulary, below: float = ALWAYS_RARE) -> str | None:
    """Another built-in set for the same attribute, with a pair above that rank."""
    for name in WORD_SETS:
        is_other = _groups(name) != wordset.definitional
        is_frequent = _best_rank(name, vocabulary) < min(below, ALWAYS_RARE)
        if is_other and is_frequent and load_wordset(name).attribute == wordset.attribute:
            return name
    return None


def _best_rank(name: str, vocabulary: Vocabulary) -> float:
    """A group's rank is that of its rarest word."""
    ranks = [math.inf]
    for group in _groups(name):
        rows = [row for word in group if (row := vocabulary.find(word)) is not None]
        if len(rows) == len(group):
            ranks.append(max(rows))
    return min(ranks)


@cache
def _groups(name: str) -> Groups:
    return load_wordset(name).definitional
