"""Which words of a vocabulary rightly have the attribute, so that no method takes it from them."""

import numpy as np
from numpy.typing import NDArray

from softdebias.attribute.wordset import WordSet
from softdebias.words.languages import ELISIONS
from softdebias.words.vocabulary import Vocabulary, fold

CLITICS = ("s", "d", "ll")
ANY_REST = "*"  # makes an entry of `exempt_endings` a beginning
_ELIDED = frozenset(prefix for prefixes in ELISIONS.values() for prefix in prefixes)


def exempt_mask(wordset: WordSet, vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """Mark the listed words in every spelling, and the words that are built from them."""
    listed = {fold(word) for word in wordset.all_exempt}
    members = {fold(word) for words in wordset.group_members for word in words}
    affixes = [fold(affix) for affix in wordset.exempt_endings]
    endings = tuple(affix for affix in affixes if not affix.endswith(ANY_REST))
    # A bare "*" would exempt every word.
    beginnings = tuple(filter(None, (one[:-1] for one in affixes if one.endswith(ANY_REST))))
    exceptions = tuple(map(fold, wordset.except_endings))
    # A rule that exempted a scored word would hide its bias.
    barred = {fold(word) for word in wordset.never_exempt}

    def is_compound(form: str) -> bool:
        """Tell whether a part has the attribute, as in half-sister or mother-in-law."""
        if "_" not in form:
            return False
        first = form.partition("_")[0].removesuffix(".")
        return form.rpartition("_")[2] in listed or without_clitic(first) in members

    def begins_so(form: str) -> bool:
        """Tell whether the beginning exempts it: prostate_cancer, but not breast_surgeon."""
        if not form.startswith(beginnings):
            return False
        head = form.rpartition("_")[2]
        return barred.isdisjoint((head, head.removesuffix("s")))

    def is_exempt(form: str) -> bool:
        bare = without_clitic(form)
        if form in listed or bare in listed:
            return True
        if bare.endswith(endings) or is_compound(bare) or begins_so(bare):
            return barred.isdisjoint((form, bare)) and not bare.endswith(exceptions)
        return False

    return np.fromiter(map(is_exempt, vocabulary.folded), dtype=bool, count=len(vocabulary))


def without_clitic(form: str) -> str:
    """Give the word in a form such as queen's, ladies' or l'actrice."""
    if "'" not in form:
        return form
    before, _, after = form.rpartition("'")
    if not after or after in CLITICS:
        return before
    return after if before in _ELIDED else form
