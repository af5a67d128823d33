"""What counts as a word, in corpora and in word lists."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import regex

from softdebias.words.languages import LANGUAGES, Language

# Part of the corpus cache's key: raise it whenever a text could tokenise differently.
VERSION = 1

STRAIGHTENED = {"\u2019": "'", "\u02bc": "'", "\u00ad": "", "\ufeff": ""}
MAX_PHRASE = 100  # characters
_STRAIGHTEN = str.maketrans(STRAIGHTENED)
_PART = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"
# Zero-width joiners belong to the spelling of Persian and Indic words.
_WORD = rf"{_PART}(?:['_\u200c\u200d]{_PART})*"
PLAIN_WORD = f"{_PART}(?:[\u200c\u200d]{_PART})*"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_EDGE = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"  # not between two letters
INNER_UNDERSCORE = r"(?<=[^\s_])_(?=[^\s_])"


def normalize(text: str, keep_case: bool = False) -> str:
    """Put text in NFC with straight apostrophes, and in lower case unless `keep_case`."""
    text = text if keep_case else text.lower()
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_STRAIGHTEN))


@dataclass(frozen=True)
class Tokenizer:
    """Splits a text into tokens when it is called."""

    keep_case: bool = False
    pretokenized: bool = False
    language: str | None = None
    phrases: tuple[str, ...] = ()  # each becomes one token, with underscores for its spaces
    # Set when matching text to an existing vocabulary: its keys that are not plain words, such as
    # u.s. or 's. Apostrophes and underscores then join words only within these keys.
    keys: tuple[str, ...] | None = None

    def __call__(self, text: str) -> list[str]:
        text = self.prepare(text)
        if self.phrases or self.keys:
            return ["_".join(token.split()) for token in self._compiled.findall(text)]
        if self.pretokenized:
            return text.split()
        return [text] if text.isascii() and text.isalnum() else self._compiled.findall(text)

    def split_lines(self, lines: list[str]) -> list[list[str]]:
        """Tokenise each line."""
        return list(map(self, lines))

    def prepare(self, text: str) -> str:
        """Normalise a text and apply the language's rules, ready for `pattern`."""
        if self.pretokenized:
            return unicodedata.normalize("NFC", text)
        if self.rules:
            text = self.rules.prepare(unicodedata.normalize("NFC", text))
        text = normalize(text, self.keep_case)
        has_joints = self.keys is not None and "_" in text
        return regex.sub(INNER_UNDERSCORE, " ", text) if has_joints else text

    @property
    def rules(self) -> Language | None:
        """Return the language's rules, or None if none apply."""
        is_idle = self.pretokenized or (self.keep_case and self.language == "tr")
        return None if is_idle else LANGUAGES.get(self.language or "none")

    @cached_property
    def prepared_phrases(self) -> list[str]:
        """Return the phrases as they are spelt in prepared text, sorted."""
        return sorted({" ".join(self.prepare(term).split()) for term in self.phrases} - {""})

    @cached_property
    def pattern(self) -> str:
        """Return the regular expression that matches one token in prepared text."""
        if self.keys is not None:
            # Treebank tokens, as GloVe has them, split don't into do and n't.
            negation = [f"{_LETTER}+?(?=n't{_EDGE})", "n't"] if "n't" in self.keys else []
            listed = [f"{_EDGE}{any_of(sorted(self.keys))}{_EDGE}"] if self.keys else []
            return "|".join([*listed, *negation, PLAIN_WORD])
        word, part = (r"\S+", r"\S") if self.pretokenized else (_WORD, r"[\p{L}\p{M}\p{N}_]")
        if not self.prepared_phrases:
            return word
        return f"(?<!{part}){any_of(self.prepared_phrases)}(?!{part})|{word}"

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern)

    def ascii_table(self) -> bytes:
        """Return a `bytes.translate` table that does the ASCII part of tokenising UTF-8 text.

        Applying it first saves time, and changes no token.
        """
        table = bytearray(range(256))
        for code in range(1, 128):
            if self.language in LANGUAGES and chr(code).isprintable():
                continue  # its rules read capitals and punctuation
            if chr(code) != "\n":
                joined = self(f"a{chr(code)}a")
                table[code] = ord(joined[0][1]) if len(joined) == 1 else ord(" ")
        return bytes(table)


def any_of(terms: list[str]) -> str:
    """Build a pattern that matches the longest of the sorted terms.

    It is nested as a prefix tree, so it stays fast for thousands of terms.
    """
    branches = []
    for first, group in groupby(filter(None, terms), key=lambda term: term[0]):
        start = r"[^\S\n]+" if first == " " else regex.escape(first)
        branches.append(start + any_of([term[1:] for term in group]))
    if len(branches) == 1 and "" not in terms:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'?' if '' in terms else ''}" if branches else ""
