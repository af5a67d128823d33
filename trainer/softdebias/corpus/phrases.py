"""Tokenising ahead of the counter, which sees only pieces between spaces and so no phrase."""

from softdebias.words.tokenizer import MAX_PHRASE, Tokenizer

_REACH = 4 * MAX_PHRASE


class PhraseJoiner:
    """Takes batches of text, and gives the same as tokens with spaces between them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._rest = ""

    def __call__(self, batch: bytes) -> bytes:
        *lines, rest = (self._rest + batch.decode()).split("\n")
        cut = self._safe_cut(rest)
        self._rest = rest[cut:]
        return "\n".join(" ".join(self._tokenizer(x)) for x in (*lines, rest[:cut])).encode() + b" "

    def _safe_cut(self, line: str) -> int:
        """A space near the end of an unfinished line, at which no phrase is parted."""
        cut = len(line) - _REACH
        while cut > 0 and (cut := line.rfind(" ", 0, cut)) > 0:
            before = line[max(0, cut - _REACH) : cut]
            after = line[cut : cut + _REACH]
            if self._tokenizer(before) + self._tokenizer(after) == self._tokenizer(before + after):
                return cut
        return 0
