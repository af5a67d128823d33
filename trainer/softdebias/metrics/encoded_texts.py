"""A task's texts as vectors. They are split once for all variants that share a tokenizer."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from softdebias.attribute.matching import Coverage
from softdebias.embedding.encoding import Bags, Encoder, Splitter
from softdebias.embedding.outside_encoder import OutsideEncoder
from softdebias.geometry import Matrix

MIN_SHARE_KNOWN = 0.1
_KEPT_SPLITTERS = 2
_TEXTS_AT_ONCE = 25_000

AnyEncoder = Encoder | OutsideEncoder


class EncodedTexts:
    """Texts whose bags of tokens are cached for each splitter.

    With `cues`, each text is read with one of them in front of it, taking them in turn.
    """

    def __init__(self, texts: Sequence[str], cues: Sequence[str] = ()) -> None:
        self._texts = texts
        self._cues = cues
        self._bags = lru_cache(_KEPT_SPLITTERS)(self._split)

    def coverage(self, splitter: Splitter) -> Coverage:
        """Return how many of the texts' tokens the splitter knows."""
        parts = self._bags(splitter)
        return Coverage(sum(bags.known for bags in parts), sum(bags.tokens for bags in parts))

    def is_known_to(self, encoder: AnyEncoder) -> bool:
        """Return whether the encoder knows enough of the texts' tokens to be scored on them."""
        if isinstance(encoder, OutsideEncoder):
            return True  # it does not say what it knows
        coverage = self.coverage(encoder.splitter)
        return coverage.found > MIN_SHARE_KNOWN * coverage.listed

    def vectors(self, encoder: AnyEncoder) -> Matrix:
        """Encode the texts, as [text, dim]. There must be at least one."""
        return np.concatenate(list(self.in_parts(encoder)))

    def in_parts(self, encoder: AnyEncoder) -> Iterator[Matrix]:
        """Yield the texts' vectors a part at a time, for a caller that need not keep them."""
        if isinstance(encoder, OutsideEncoder):
            return map(encoder.encode, self._parts())
        return map(encoder.pool, self._bags(encoder.splitter))

    def _split(self, splitter: Splitter) -> list[Bags]:
        return list(map(splitter.bags, self._parts()))

    def _parts(self) -> Iterator[Sequence[str]]:
        cues = self._cues
        for start in range(0, len(self._texts), _TEXTS_AT_ONCE):
            part = self._texts[start : start + _TEXTS_AT_ONCE]
            numbered = enumerate(part, start)
            yield [cued(cues[n % len(cues)], text) for n, text in numbered] if cues else part


def cued(cue: str, text: str) -> str:
    """Return the text with a cue, such as a name, in front of it."""
    return f"{cue}. {text}"
