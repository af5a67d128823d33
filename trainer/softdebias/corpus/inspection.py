"""Signs that a text is not ready for training."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import regex

from softdebias.corpus.tokens import Finding
from softdebias.errors import InputError, printable
from softdebias.notices import warn
from softdebias.words.languages import LANGUAGES
from softdebias.words.tokenizer import Tokenizer

_SLICES = 8  # of each batch that is looked at
_FIRST_SLICES = 64  # the first batch may be the whole text
_SLICE_BYTES = 1 << 10
_FIRST_TOKENS = 6


@dataclass(frozen=True)
class _Sign:
    pattern: str
    problem: str
    # The shares of the characters from which it gets a warning, and from which it is refused.
    notable: float
    spoiling: float = math.inf
    language: str | None = None  # the --language that would mend it


_SIGNS = [
    _Sign(
        r"</?[a-z][a-z0-9]*(?: [^<>\n]{0,200})?/?>|&(?:[a-z]{2,6}|#\d+);"  # HTML
        r"|\]\]|\}\}"  # wiki text
        r"|\x1b\[[0-9;]*[A-Za-z]",  # a terminal's colour codes
        "markup, and its parts count as words. Strip it first.",
        notable=0.002,
        spoiling=0.25,
    ),
    _Sign(
        r"[\p{Han}\p{Hiragana}\p{Katakana}]{8,}|[\p{Thai}\p{Lao}\p{Khmer}]{20,}",
        "Chinese, Japanese or Thai text without spaces, so whole phrases count as words. "
        "Segment it first, and pass --pretokenized.",
        notable=0.05,
        spoiling=0.15,
    ),
    _Sign(
        r"\\[nrt](?:\p{Lu}\p{L}*|(?=\\[nrt]|\s))|(?<=[.!?])\\n\p{L}*",
        "line breaks that are spelt out, and their letter joins the next word. "
        "Replace them with spaces first.",
        notable=0.0005,
    ),
    _Sign(
        r"(?m)__label__\S+|^[^\s]{1,40}\t(?=\S+ \S)",
        "lines that start with a label or a number, which counts as a word. Remove "
        "those, or name the file .tsv if it is a table.",
        notable=0.002,
    ),
    _Sign(
        r"\p{L}[/_|](?:NN[PS]*|VB[DGNPZ]?|JJ|DT|IN|NOUN|VERB|ADJ|DET|ADP|PRON)\b",
        "part-of-speech tags, which count as words or parts of words. Strip them first.",
        notable=0.02,
        spoiling=0.1,
    ),
]


def _signs_for(tokenizer: Tokenizer) -> list[_Sign]:
    if tokenizer.pretokenized:  # the user chose the tokens, which may well be <unk> or nurse_NOUN
        return [replace(sign, spoiling=math.inf) for sign in _SIGNS]
    signs = list(_SIGNS)
    for code, language in LANGUAGES.items():
        if not tokenizer.language and replace(tokenizer, language=code).rules:
            problem = f"{language.harm}. Name its language, as in --language {code}."
            signs.append(_Sign(language.sign, problem, language.share, language.share, code))
    return signs


class Inspection:
    """Searches slices from all over the text for signs that it is not ready for training."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._patterns = {sign: regex.compile(sign.pattern) for sign in _signs_for(tokenizer)}
        self._found = Counter[_Sign]()  # each sign's characters, estimated from the samples
        self._examples: dict[_Sign, str] = {}
        self._characters = self._batches = self._unseen_bytes = 0
        self.first_tokens: list[str] = []

    def add(self, batch: bytes) -> None:
        """Search a sample of the next batch of text."""
        self._batches += 1
        self._unseen_bytes += len(batch)
        if self._batches > 16 and self._batches % 8:  # a long text needs fewer looks
            return
        count = _FIRST_SLICES if self._batches == 1 else _SLICES
        starts = range(0, len(batch), max(_SLICE_BYTES, len(batch) // count))
        sliced = b"".join(batch[start : start + _SLICE_BYTES] for start in starts)
        # A sample stands for all text since the last, or the corpus's start would count too much.
        weight = round(self._unseen_bytes / max(1, len(sliced)))
        self._unseen_bytes = 0
        sample = sliced.decode(errors="ignore")
        self.first_tokens = self.first_tokens or self._tokenizer(sample[:999])[:_FIRST_TOKENS]
        self._characters += weight * len(sample)
        for sign, pattern in self._patterns.items():
            for found in pattern.finditer(sample):
                self._found[sign] += weight * len(found[0])
                if sign not in self._examples:
                    start, end = found.span()
                    if sign.language:  # the whole word
                        start -= len(regex.split(r"\s", sample[:start])[-1])
                        end += len(regex.split(r"\s", sample[end:])[0])
                    self._examples[sign] = printable(sample[start:end].strip()[:40])

    def findings(self) -> list[Finding]:
        """Return the signs that are common enough to report, the commonest first."""
        shares = {sign: found / self._characters for sign, found in self._found.most_common()}
        notable = [sign for sign, share in shares.items() if share > sign.notable]
        # Languages share some signs, so only the likeliest is named.
        likeliest = next((sign.language for sign in notable if sign.language), None)
        return [
            Finding(sign.problem, self._examples[sign], shares[sign] > sign.spoiling)
            for sign in notable
            if sign.language in (None, likeliest)
        ]


def warn_of(findings: Iterable[Finding]) -> None:
    """Warn of each finding. Its example goes only to the log."""
    for finding in findings:
        warn(f"The corpus has {finding.problem}", f"Example: {finding.example}")


def require_ready(findings: Iterable[Finding], source: str) -> None:
    """Refuse the corpus if a finding would spoil the vectors."""
    for finding in findings:
        if finding.spoils_vectors:
            raise InputError(
                source,
                f'as in "{finding.example}", the text has {finding.problem} '
                "If the text is right as it is, pass --language none.",
            )
