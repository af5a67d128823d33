"""The one pass over the text: number the words as they come, and count them."""

import re
import sqlite3
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.raw_tokens import RawTokens, expand, split
from softdebias.corpus.tokens import BOUNDARY, Tokens
from softdebias.jit.cache import jit
from softdebias.words.tokenizer import Tokenizer

# Past this many distinct raw tokens or words, the counts go to disk and the numbering starts again.
GENERATION_SIZE = 1_000_000
BATCH_CHARACTERS = 1 << 18
_CHUNK_TOKENS = 1 << 20
_RARE = BOUNDARY - 1


class _Numbering:
    """Numbers and counts words. The tokenizer runs only once for each distinct raw token."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.raw_tokens = RawTokens()
        self.raw_tokens.number(split(b"\n"))
        self._word_numbers = array("i", [BOUNDARY])
        self._word_starts = array("q", [0, 1])
        self.words: dict[str, int] = {}
        self.counts = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return max(len(self.raw_tokens), len(self.words))

    def number(self, text: bytes, table: bytes) -> Tokens:
        """Count the words of the text, and return their numbers."""
        raw_tokens, new = self.raw_tokens.number(split(text, table))
        words = self.words
        for raw in new.decode().split(" ")[:-1]:
            is_plain = raw.isascii() and raw.isalnum() and raw == raw.lower()
            for word in (raw,) if is_plain else self._tokenizer(raw):
                self._word_numbers.append(words.setdefault(word, len(words)))
            self._word_starts.append(len(self._word_numbers))
        self.counts = np.pad(self.counts, (0, len(words) - len(self.counts)))
        starts = np.frombuffer(self._word_starts, np.int64)
        word_numbers = np.frombuffer(self._word_numbers, np.int32)
        return np.asarray(expand(raw_tokens, starts, word_numbers, self.counts))


def batches(texts: Iterable[str]) -> Iterator[bytes]:
    """Regroup texts into UTF-8 batches of about equal size, without splitting a word."""
    pending = []
    size = 0
    cut = re.compile(rf".{{1,{BATCH_CHARACTERS}}}[^ \n]*", re.DOTALL)  # one text can be huge
    for chunk in (found[0] for text in texts for found in cut.finditer(text)):
        pending.append(chunk)
        size += len(chunk)
        if size >= BATCH_CHARACTERS:
            yield "".join(pending).encode(errors="replace")
            pending = []
            size = 0
    yield "".join(pending).encode(errors="replace")


class WordCounter:
    """Counts words exactly, in bounded memory, however many distinct ones the text has.

    Words are numbered in generations. When one grows too large, its counts move to disk and the
    numbering starts again.
    """

    def __init__(self, tokenizer: Tokenizer, scratch: Path) -> None:
        self._tokenizer = tokenizer
        self._numbering = _Numbering(tokenizer)
        self._numbered = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._seen = sqlite3.connect(scratch / "words.sqlite")
        self._seen.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE seen (word TEXT, count INTEGER);"
        )
        self._generations: list[tuple[int, int]] = []  # on disk: how many tokens, how many words
        self._generation_tokens = 0
        self.tokens_read = 0

    def close(self) -> None:
        """Close the temporary files."""
        self._numbered.close()
        self._seen.close()

    def add(self, batches: Iterable[bytes]) -> None:
        """Count the words of these batches, and store the text as word numbers."""
        table = self._tokenizer.ascii_table()
        for batch in batches:
            if len(self._numbering) >= GENERATION_SIZE:
                self._store_generation()
                self._numbering = _Numbering(self._tokenizer)
            numbers = self._numbering.number(batch, table)
            self._numbered.write(numbers.data)
            self._generation_tokens += len(numbers)

    def frequent_words(self, min_count: int) -> list[tuple[str, int]]:
        """Return the words that reach `min_count` and their counts, the most frequent first.

        No text can be added after this.
        """
        if not self._generations:  # all is still in memory
            frequent = sorted(
                (entry for entry in self._count() if entry[1] >= min_count), key=itemgetter(0)
            )
            return sorted(frequent, key=itemgetter(1), reverse=True)
        self._store_generation()
        self._numbering = _Numbering(self._tokenizer)
        return self._seen.execute(
            "SELECT word, sum(count) AS total FROM seen GROUP BY word HAVING total >= ? "
            "ORDER BY total DESC, word",
            (min_count,),
        ).fetchall()

    def renumbered(self, rows: dict[str, int]) -> Iterator[tuple[Tokens, NDArray[np.int64]]]:
        """Yield the text in chunks, as vocabulary rows and the line number of each.

        Words outside `rows`, and empty lines, are left out.
        """
        is_open = False
        lines_before = 0
        self._numbered.seek(0)
        for token_count, words in self._words_by_generation():
            row_of = np.array([*map(rows.get, words, repeat(_RARE)), BOUNDARY], np.int32)
            for numbers in self._read(token_count):
                tokens, lines, line_count = _renumber(row_of, numbers)
                if len(tokens) and tokens[0] == BOUNDARY and not is_open:
                    tokens = tokens[1:]
                    lines = lines[1:]
                yield tokens, lines + np.int64(lines_before)
                is_open = bool(tokens[-1] != BOUNDARY) if len(tokens) else is_open
                lines_before += line_count

    def _words_by_generation(self) -> Iterator[tuple[int, Iterable[str]]]:
        seen = self._seen.execute("SELECT word FROM seen ORDER BY rowid")
        for token_count, word_count in self._generations:
            yield token_count, (word for (word,) in islice(seen, word_count))
        yield self._generation_tokens, self._numbering.words

    def _count(self) -> Iterator[tuple[str, int]]:
        """Return the word counts of the generation in memory, and add them to `tokens_read`."""
        self.tokens_read += int(self._numbering.counts.sum())
        return zip(self._numbering.words, self._numbering.counts.tolist(), strict=True)

    def _store_generation(self) -> None:
        self._seen.executemany("INSERT INTO seen VALUES (?, ?)", self._count())
        self._generations.append((self._generation_tokens, len(self._numbering.words)))
        self._generation_tokens = 0

    def _read(self, count: int) -> Iterator[Tokens]:
        for start in range(0, count, _CHUNK_TOKENS):
            size = 4 * min(_CHUNK_TOKENS, count - start)
            yield np.frombuffer(self._numbered.read(size), np.int32)


@jit()
def _renumber(row_of: Tokens, numbers: Tokens) -> tuple[Tokens, Tokens, int]:
    """Return the tokens' rows, their lines, and how many lines end in this chunk.

    Repeated boundaries become one. A boundary at the start is kept, for the caller to judge.
    """
    tokens = np.empty(len(numbers) + 1, np.int32)
    lines = np.empty(len(numbers) + 1, np.int32)
    kept = 0
    line = 0
    previous = 0
    for number in numbers:
        row = row_of[number]
        tokens[kept] = row
        lines[kept] = line
        if row != _RARE:
            kept += row != BOUNDARY or previous != BOUNDARY
            line = line + (row == BOUNDARY)
            previous = row
    return tokens[:kept], lines[:kept], line
