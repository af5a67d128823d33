"""Whether a built-in word set is in the vocabulary's language.

Any large vocabulary has some English words, and a few English lines make even the pairs frequent.
So the language is told by its commonest words, or failing that by the pairs' frequency ranks.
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
CLEARLY_BETTER = 10  # a ratio of frequency ranks
GENDER_SETS = {"English": "english-gender", "German": "german-gender"}
# The rarest word of each list is about 1% of its language, so their frequency ranks compare.
COMMON_WORDS = {
    "English": "the of and that",
    "German": "der die und mit",
    "French": "de le et les",
    "Spanish": "de el que los",
    "Italian": "di il che per",
    "Portuguese": "de que um os",
    "Dutch": "de het een van",
    "Swedish": "och att det som",
    "Danish or Norwegian": "og det er til",
    "Polish": "nie się na do",
    "Czech": "se je na že",
    "Russian": "и не на что",
}
AMONG_THE_COMMONEST = 40  # rows
_OWN_PAIRS = "List its own pairs, for --pairs."


def require_fit(wordset: WordSet, vocabulary: Vocabulary, source: str) -> None:
    """Refuse a built-in set if the vocabulary is, or seems to be, in another language."""
    require_language(wordset, vocabulary, source)
    own = _language_of(wordset)
    if own is None or not vocabulary.has_short_words_first or _main_language(vocabulary) == own:
        return
    frequency_rank = _frequency_rank_of_pairs(wordset, own, vocabulary)
    rare_from = min(max(ALWAYS_FREQUENT, len(vocabulary) / 2), ALWAYS_RARE)
    # A small or narrow text in the right language can have rare pairs too.
    is_narrow = not set(COMMON_WORDS[own].split()).isdisjoint(vocabulary.folded[:20])
    if rare_from < frequency_rank < math.inf and not is_narrow:
        raise InputError(source, f"{_rare_pairs(wordset, frequency_rank, vocabulary)} {_OWN_PAIRS}")


def require_language(wordset: WordSet, vocabulary: Vocabulary, source: str) -> None:
    """Refuse a built-in set if another language is plainly the vocabulary's main one."""
    own = _language_of(wordset)
    if own is None or not vocabulary.has_short_words_first:
        return
    frequency_rank = _frequency_rank_of_pairs(wordset, own, vocabulary)
    better = better_set(wordset, vocabulary, below=frequency_rank / CLEARLY_BETTER)
    mend = f"Pass --words {better}." if better else _OWN_PAIRS
    if (main := _main_language(vocabulary)) not in (None, own):
        raise InputError(
            source,
            f"the commonest words here are {main}, but the pairs of {_most_like(wordset)} are "
            f"{own}. They would miss the bias of most of the text. {mend}",
        )
    if better and math.isfinite(frequency_rank):
        raise InputError(source, f"{_rare_pairs(wordset, frequency_rank, vocabulary)} {mend}")


def better_set(wordset: WordSet, vocabulary: Vocabulary, below: float = ALWAYS_RARE) -> str | None:
    """Name the gender set of another language that suits the vocabulary, if there is one.

    Where the commonest words show no language, it needs a pair with a frequency rank under `below`.
    """
    own = _most_like(wordset)
    if own not in GENDER_SETS.values():
        return None
    if main := _main_language(vocabulary):
        return None if GENDER_SETS.get(main) == own else GENDER_SETS.get(main)
    for name in GENDER_SETS.values():
        frequency_rank = _best_frequency_rank(_groups(name), vocabulary)
        if name != own and frequency_rank < min(below, ALWAYS_RARE):
            return name
    return None


def _main_language(vocabulary: Vocabulary) -> str | None:
    """Return the language whose common words all come soonest. A multilingual table has none."""
    if not vocabulary.has_short_words_first:
        return None
    first = vocabulary.folded[:AMONG_THE_COMMONEST]
    frequency_ranks = {
        language: max(map(first.index, words.split()))
        for language, words in COMMON_WORDS.items()
        if set(words.split()) <= set(first)
    }
    return min(frequency_ranks, key=frequency_ranks.__getitem__, default=None)


def _language_of(wordset: WordSet) -> str | None:
    """Return the language of a set that is mostly a built-in one, and otherwise None."""
    name = _most_like(wordset)
    return name and next((key for key, one in GENDER_SETS.items() if one == name), "English")


def _frequency_rank_of_pairs(wordset: WordSet, language: str, vocabulary: Vocabulary) -> float:
    """Return the best frequency rank among the set's groups and its language's gender pairs."""
    # The other attributes' words are rare anywhere, so gender's show the language.
    return _best_frequency_rank(wordset.definitional + _groups(GENDER_SETS[language]), vocabulary)


def _rare_pairs(wordset: WordSet, frequency_rank: float, vocabulary: Vocabulary) -> str:
    return (
        f"the pairs of {_most_like(wordset)} are rare here: the most frequent is at rank "
        f"{frequency_rank + 1:,} of {len(vocabulary):,}. So the text seems to be in another "
        "language, whose bias they would miss."
    )


def _most_like(wordset: WordSet) -> str | None:
    """Name the built-in set that has most of this set's groups, if there is one."""
    groups = {frozenset(map(fold, group)) for group in wordset.definitional}
    for name in WORD_SETS:
        if 2 * len(groups & {frozenset(map(fold, one)) for one in _groups(name)}) > len(groups):
            return name
    return None


def _best_frequency_rank(groups: Groups, vocabulary: Vocabulary) -> float:
    """Return the best frequency rank of any group. A group has that of its rarest word."""
    frequency_ranks = [math.inf]
    for group in groups:
        rows = [row for word in group if (row := vocabulary.find(word)) is not None]
        if len(rows) == len(group):
            frequency_ranks.append(max(rows))
    return min(frequency_ranks)


@cache
def _groups(name: str) -> Groups:
    return load_wordset(name).definitional
