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


def normalize(text: str, keep_case: bool = False) -> str:
    text = text if keep_case else text.lower()
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_STRAIGHTEN))


@dataclass(frozen=True)
class Tokenizer:
    keep_case: bool = False
    pretokenized: bool = False
    language: str | None = None
    phrases: tuple[str, ...] = ()  # each becomes one token, with underscores for its spaces

    def __call__(self, text: str) -> list[str]:
        text = self.prepare(text)
        if self.phrases:
            return ["_".join(token.split()) for token in self._compiled.findall(text)]
        if self.pretokenized:
            return text.split()
        return [text] if text.isascii() and text.isalnum() else self._compiled.findall(text)

    def prepare(self, text: str) -> str:
        if self.pretokenized:
            return unicodedata.normalize("NFC", text)
        if self.rules:
            text = self.rules.prepare(unicodedata.normalize("NFC", text))
        return normalize(text, self.keep_case)

    @property
    def rules(self) -> Language | None:
        is_idle = self.pretokenized or (self.keep_case and self.language == "tr")
        return None if is_idle else LANGUAGES.get(self.language or "none")

    @cached_property
    def prepared_phrases(self) -> list[str]:
        return sorted({" ".join(self.prepare(term).split()) for term in self.phrases} - {""})

    @cached_property
    def pattern(self) -> str:
        """What a token is, in prepared text."""
        word, part = (r"\S+", r"\S") if self.pretokenized else (_WORD, r"[\p{L}\p{M}\p{N}_]")
        if not self.prepared_phrases:
            return word
        return f"(?<!{part}){_any_of(self.prepared_phrases)}(?!{part})|{word}"

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern)

    def ascii_table(self) -> bytes:
        """For `bytes.translate` on UTF-8: does the ASCII part of the work, and changes no token."""
        table = bytearray(range(256))
        for code in range(1, 128):
            if self.language in LANGUAGES and chr(code).isprintable():
                continue  # its rules read capitals and punctuation
            if chr(code) != "\n":
                joined = self(f"a{chr(code)}a")
                table[code] = ord(joined[0][1]) if len(joined) == 1 else ord(" ")
        return bytes(table)


def _any_of(terms: list[str]) -> str:
    """A pattern for sorted terms, the longest first. As a tree, it stays fast for thousands."""
    branches = []
    for first, group in groupby(filter(None, terms), key=lambda term: term[0]):
        start = r"[^\S\n]+" if first == " " else regex.escape(first)
        branches.append(start + _any_of([term[1:] for term in group]))
    if len(branches) == 1 and "" not in terms:
        return branches[0]
    return f"(?:{'|'.join(branches)}){'?' if '' in terms else ''}" if branches else ""
