"""Tokenising ahead of the counter, which sees only what lies between two spaces."""

from collections.abc import Callable
from typing import Protocol

from softdebias.words.tokenizer import MAX_PHRASE

_REACH = 4 * MAX_PHRASE
_MOST_TRIES = 100

SplitLines = Callable[[list[str]], list[list[str]]]


class ModelSplitter(Protocol):
    """Splits lines into tokens with a model's own tokenizer."""

    fingerprint: str

    def __call__(self, lines: list[str]) -> list[list[str]]: ...


class Pretokenizer:
    """Rewrites batches of text as their tokens, with a space between each two."""

    def __init__(self, split: SplitLines) -> None:
        self._split = split
        self._rest = ""

    def __call__(self, batch: bytes) -> bytes:
        *lines, rest = (self._rest + batch.decode()).split("\n")
        cut = self._safe_cut(rest)
        self._rest = rest[cut:]
        return "\n".join(map(" ".join, self._split([*lines, rest[:cut]]))).encode() + b" "

    def _safe_cut(self, line: str) -> int:
        """Find a space near the end of an unfinished line where a cut splits no token."""
        cut = len(line) - _REACH
        for _ in range(_MOST_TRIES):
            if cut <= 0 or (cut := line.rfind(" ", 0, cut)) <= 0:
                break
            before = line[max(0, cut - _REACH) : cut]
            after = line[cut : cut + _REACH]
            first, second, both = self._split([before, after, before + after])
            if first + second == both:
                return cut
        return 0
