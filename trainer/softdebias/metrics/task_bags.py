"""A task's texts as vectors. They are split once for all variants that share a tokenizer."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from softdebias.attribute.matching import Coverage, MatchedWords
from softdebias.attribute.rewriting import Replacing
from softdebias.embedding.encoding import Bags, Splitter
from softdebias.geometry import Matrix
from softdebias.metrics.space import Space

MIN_SHARE_KNOWN = 0.1
_KEPT_BAGS = 12

Change = Callable[[MatchedWords], Replacing]


class EncodedTexts:
    """A task's texts, with their bags cached for each splitter and each way of rewriting them."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._bags = lru_cache(_KEPT_BAGS)(self._split)

    def coverage(self, splitter: Splitter) -> Coverage:
        """Return how many of the texts' tokens the splitter knows."""
        bags = self._bags(splitter)
        return Coverage(bags.known, bags.tokens)

    def is_known_to(self, space: Space) -> bool:
        """Return whether the embedding knows enough of the texts' tokens to be scored on them."""
        coverage = self.coverage(space.encoder.splitter)
        return coverage.found > MIN_SHARE_KNOWN * coverage.listed

    def vectors(self, space: Space, change: Change | None = None) -> Matrix:
        """Encode the texts with the whole embedding, after any `change`, as [text, dim]."""
        return space.encoder.pool(self._bags_in(space, change))

    def differ(self, space: Space, change: Change) -> NDArray[np.bool_]:
        """Return for each text whether `change` alters the tokens that the embedding sees."""
        unequal = self._bags_in(space, change).counts != self._bags_in(space).counts
        return np.asarray(np.diff(unequal.indptr) > 0)

    def _bags_in(self, space: Space, change: Change | None = None) -> Bags:
        splitter = space.encoder.splitter
        return self._bags(splitter, change(space.whole.words)) if change else self._bags(splitter)

    def _split(self, splitter: Splitter, rewrite: Replacing | None = None) -> Bags:
        return splitter.bags(self._texts, rewrite)
