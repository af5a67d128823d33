"""Whether a built-in word set is in the vocabulary's language.

Any large vocabulary has some English words. Only in English are the gender pairs frequent ones.
"""

import math
from functools import cache

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.wordset import Groups, WordSet
from softdebias.config import WORD_SETS
from softdebias.errors import InputError
from softdebias.words.vocabulary import Vocabulary, fold

# In English vectors the best pair is within the first 200 words, and so it is in German ones.
ALWAYS_FREQUENT = 300
ALWAYS_RARE = 5000
CLEARLY_BETTER = 10  # times the rank
COMMONEST_WORDS = {"english-gender": {"the", "of", "and"}, "german-gender": {"der", "die", "und"}}


def require_fit(wordset: WordSet, vocabulary: Vocabulary, source: str) -> None:
    name = _most_like(wordset)
    if name is None or not vocabulary.has_short_words_first:
        return
    # The other attributes' words are rare anywhere, so gender's show the language.
    witness = name if name in COMMONEST_WORDS else WORD_SETS[0]
    rank = _best_rank(wordset.definitional + _groups(witness), vocabulary)
    better = better_set(wordset, vocabulary, below=rank / CLEARLY_BETTER)
    rare_from = min(max(ALWAYS_FREQUENT, len(vocabulary) / 2), ALWAYS_RARE)
    # A small or narrow text in the right language can have rare pairs too.
    is_foreign = rank > rare_from and COMMONEST_WORDS[witness].isdisjoint(vocabulary.folded[:20])
    if math.isfinite(rank) and (better or is_foreign):
        mend = f"Pass --words {better}." if better else "List its own pairs, for --pairs."
        raise InputError(
            source,
            f"the pairs of {name} are rare here: the most frequent is at rank {rank + 1:,} of "
            f"{len(vocabulary):,}. So the text seems to be in another language, whose bias they "
            f"would miss. {mend}",
        )


def better_set(wordset: WordSet, vocabulary: Vocabulary, below: float = ALWAYS_RARE) -> str | None:
    """For gender in one language, the set of another that has a pair above that rank."""
    own = _most_like(wordset)
    for name in COMMONEST_WORDS.keys() - {own} if own in COMMONEST_WORDS else ():
        if _best_rank(_groups(name), vocabulary) < min(below, ALWAYS_RARE):
            return name
    return None


def _most_like(wordset: WordSet) -> str | None:
    """The built-in set that has most of its groups."""
    groups = {frozenset(map(fold, group)) for group in wordset.definitional}
    for name in WORD_SETS:
        if 2 * len(groups & {frozenset(map(fold, one)) for one in _groups(name)}) > len(groups):
            return name
    return None


def _best_rank(groups: Groups, vocabulary: Vocabulary) -> float:
    """A group's rank is that of its rarest word."""
    ranks = [math.inf]
    for group in groups:
        rows = [row for word in group if (row := vocabulary.find(word)) is not None]
        if len(rows) == len(group):
            ranks.append(max(rows))
    return min(ranks)


@cache
def _groups(name: str) -> Groups:
    return load_wordset(name).definitional
