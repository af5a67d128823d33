"""Signs that a text is not ready for training."""

from collections import Counter
from dataclasses import dataclass

import regex

from softdebias.errors import printable
from softdebias.words.languages import LANGUAGES
from softdebias.words.tokenizer import Tokenizer

_SAMPLE_BYTES = 1 << 13
_FIRST_TOKENS = 8
_MARKUP = (
    r"</?[a-z][a-z0-9]*(?: [^<>\n]{0,200})?/?>|&(?:[a-z]{2,6}|#\d+);"  # HTML
    r"|\]\]|\}\}"  # wiki text
    r"|\x1b\[[0-9;]*[A-Za-z]"  # a terminal's colour codes
)
# Each sign, the share of the characters from which it counts, and its warning.
_SIGNS = [
    (_MARKUP, 0.002, "markup, and its parts count as words. Strip it first."),
    (
        r"[\p{Han}\p{Hiragana}\p{Katakana}]{8,}|[\p{Thai}\p{Lao}\p{Khmer}]{20,}",
        0.05,
        "Chinese, Japanese or Thai text without spaces, so whole phrases count as words. "
        "Segment it first, and pass --pretokenized.",
    ),
    (
        r"\\[nrt](?:\p{Lu}\p{L}*|(?=\\[nrt]|\s))|(?<=[.!?])\\n\p{L}*",
        0.0005,
        "line breaks that are spelt out, and their letter joins the next word. "
        "Replace them with spaces first.",
    ),
    (
        r"(?m)__label__\S+|^[^\s]{1,40}\t(?=\S+ \S)",
        0.002,
        "lines that start with a label or a number, which counts as a word. Remove "
        "those, or name the file .tsv if it is a table.",
    ),
    (
        r"\p{L}[/_|](?:NN[PS]*|VB[DGNPZ]?|JJ|DT|IN|NOUN|VERB|ADJ|DET|ADP|PRON)\b",
        0.02,
        "part-of-speech tags, which count as words or parts of words. Strip them first.",
    ),
]
_LANGUAGE_SHARE = {"de": 0.0001, "tr": 0.02}
_ELISION_SHARE = 0.005


@dataclass(frozen=True)
class Finding:
    problem: str
    example: str  # from the text, so no record may hold it


class Inspection:
    """Looks at the start of each batch of text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._signs = [(regex.compile(sign), share, text) for sign, share, text in _SIGNS]
        self._found, self._examples = Counter[int](), dict[int, str]()
        self._characters = self._batches = 0
        self.first_tokens: list[str] = []
        if not (tokenizer.language or tokenizer.pretokenized):
            for code, language in LANGUAGES.items():
                text = f"forms that {language.harm}. Consider --language {code}."
                share = _LANGUAGE_SHARE.get(code, _ELISION_SHARE)
                self._signs.append((regex.compile(language.sign), share, text))

    def add(self, batch: bytes) -> None:
        self._batches += 1
        if self._batches > 16 and self._batches % 8:  # a long text needs fewer looks
            return
        sample = batch[:_SAMPLE_BYTES].decode(errors="ignore")
        self.first_tokens = self.first_tokens or self._tokenizer(sample[:999])[:_FIRST_TOKENS]
        self._characters += len(sample)
        for number, (sign, _, _) in enumerate(self._signs):
            for found in sign.finditer(sample):
                self._found[number] += len(found[0])
                if number not in self._examples:
                    start, end = found.span()
                    if number >= len(_SIGNS):  # the whole word
                        start -= len(regex.split(r"\s", sample[:start])[-1])
                        end += len(regex.split(r"\s", sample[end:])[0])
                    self._examples[number] = sample[start:end].strip()[:40]

    def findings(self) -> list[Finding]:
        shown = [
            number
            for number, found in self._found.most_common()
            if found > self._signs[number][1] * self._characters
        ]
        # Languages share some signs, so only the likeliest is named.
        shown = [n for n in shown if n < len(_SIGNS)] + [n for n in shown if n >= len(_SIGNS)][:1]
        return [Finding(self._signs[n][2], printable(self._examples[n])) for n in shown]
