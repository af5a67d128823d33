"""Which class each member of a group belongs to, where vectors or a user's order may be wrong.

Vectors mislead because a word's company is often of the other class, as in "her husband". A user's
list may be in mixed order. Only the built-in lists are taken on trust.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.wordset import WordSet
from softdebias.config import WORD_SETS
from softdebias.words.vocabulary import fold


@dataclass(frozen=True)
class Sides:
    """Says which class each member of one group belongs to."""

    classes: tuple[int, ...]  # of each member
    is_known: bool  # from a built-in list; otherwise the classes are just the listed order

    @property
    def is_as_listed(self) -> bool:
        """Tell whether the members are already in the order of the classes."""
        return self.classes == tuple(range(len(self.classes)))


class KnownClasses:
    """Knows the classes of the words of the built-in set that is most like `wordset`.

    The classes are numbered in the order that the groups of `wordset` mostly have.
    """

    def __init__(self, wordset: WordSet) -> None:
        votes = Counter(
            (name, order)
            for name in WORD_SETS
            for group in wordset.definitional
            if (order := _order_in(_built_in_classes(name), group))
        )
        self._classes: dict[str, int] = {}
        for (name, order), _ in votes.most_common(1):
            known = _built_in_classes(name).items()
            self._classes = {word: order.index(place) for word, place in known if place in order}

    def sides(self, group: list[str]) -> Sides:
        """Return the members' known classes, or else take them in the order listed."""
        known = _order_in(self._classes, group)
        return Sides(known or tuple(range(len(group))), known is not None)


def _order_in(classes: dict[str, int], group: Iterable[str]) -> tuple[int, ...] | None:
    """Return the members' classes, if each is known and no two share one."""
    order = tuple(classes.get(fold(word), -1) for word in group)
    return order if sorted(order) == list(range(len(order))) else None


@cache
def _built_in_classes(name: str) -> dict[str, int]:
    wordset = load_wordset(name)
    groups = wordset.definitional + wordset.equalize + wordset.control
    by_class = (*enumerate(zip(*groups, strict=True)), *enumerate(wordset.markers))
    return {fold(word): place for place, words in by_class for word in words}
