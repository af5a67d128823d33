"""The rules that find a finished vocabulary's keys in running text."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import regex

from softdebias.words.tokenizer import MAX_PHRASE, PLAIN_WORD, Tokenizer

MAX_KEYS = 100_000  # a limit on keys that are not plain words; the most frequent are kept
_CASED_SHARE = 0.01
_PLAIN = regex.compile(PLAIN_WORD)


def is_cased(words: Sequence[str]) -> bool:
    """Tell whether a vocabulary has enough capitals to come from text that kept its case."""
    return sum(word != word.lower() for word in words) > _CASED_SHARE * len(words)


def is_plain(spelling: str) -> bool:
    """Tell whether a spelling is one word, with no punctuation, underscore or space."""
    return (spelling.isascii() and spelling.isalnum()) or bool(_PLAIN.fullmatch(spelling))


def rules_for(words: Sequence[str], trained_by: Tokenizer) -> Tokenizer:
    """Return the tokenizer that finds these vocabulary keys in running text.

    Case and phrases are inferred from the keys. A language's rule cannot be, so it comes from
    `trained_by`.
    """
    if trained_by.pretokenized:
        return trained_by
    keep_case = trained_by.keep_case or is_cased(words)
    rules = replace(trained_by, keep_case=keep_case, phrases=(), keys=())
    spellings = (" ".join(rules.prepare(word).split()) for word in words if not is_plain(word))
    usable = (one for one in spellings if 0 < len(one) <= MAX_PHRASE)
    return replace(rules, keys=tuple(dict.fromkeys(islice(usable, MAX_KEYS))))
