"""What counts as a word, in corpora and in word lists."""

import unicodedata
from dataclasses import dataclass

import regex

from softdebias.words.languages import LANGUAGES

# Part of the corpus cache's key: raise it whenever a text could tokenise differently.
VERSION = 1

_STRAIGHTEN = str.maketrans({"\u2019": "'", "\u02bc": "'", "\u00ad": None, "\ufeff": None})
_PART = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"
# Zero-width joiners belong to the spelling of Persian and Indic words.
_WORD = regex.compile(rf"{_PART}(?:['_\u200c\u200d]{_PART})*")


def normalize(text: str, keep_case: bool = False) -> str:
    text = text if keep_case else text.lower()
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_STRAIGHTEN))


@dataclass(frozen=True)
class Tokenizer:
    keep_case: bool = False
    pretokenized: bool = False
    language: str | None = None

    def __call__(self, text: str) -> list[str]:
        if self.pretokenized:
            return unicodedata.normalize("NFC", text).split()
        if self.language in LANGUAGES and not (self.keep_case and self.language == "tr"):
            text = LANGUAGES[self.language].prepare(unicodedata.normalize("NFC", text))
        text = normalize(text, self.keep_case)
        return [text] if text.isascii() and text.isalnum() else _WORD.findall(text)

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
