"""Counting a text's words, and then giving the text as their rows in a vocabulary.

All threads reduce parts of the text to their distinct raw tokens. One thread numbers those across
the whole text, and tokenises each only the first time. All threads then turn numbers into rows.
"""

import re
import sqlite3
import string
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.raw_tokens import Bytes, Numbering, Offsets, distinct
from softdebias.corpus.tokens import BOUNDARY, Tokens
from softdebias.jit.cache import jit
from softdebias.threads import in_order
from softdebias.words.tokenizer import Tokenizer

# Past this many distinct raw tokens or words, the counts go to disk and the numbering starts again.
GENERATION_SIZE = 1_000_000
BATCH_CHARACTERS = 1 << 18
BATCHES_A_PART = 4
_MOST_THREADS = 8  # the one thread that reads cannot keep more busy
_RARE = BOUNDARY - 1
_IN_ORDER = "SELECT word FROM seen ORDER BY rowid"
_PLAIN = (string.ascii_lowercase + string.digits).encode()  # these make one word under any rules


class _Generation:
    """Counts raw tokens, and knows the words of each."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._raw_tokens = Numbering()
        self._raw_tokens.number(b"\0 ")  # a newline
        self._raw_counts = np.zeros(1, np.int64)
        self._words = Numbering()
        self.word_numbers = array("i", [BOUNDARY])  # of one raw token after the other
        self.word_counts = array("i", [1])  # how many of those each raw token has
        self.lengths: list[int] = []  # of its parts of the text, in raw tokens

    def __len__(self) -> int:
        return max(len(self._raw_tokens), len(self._words))

    def add(self, text: Tokens, spellings: Bytes, counts: Offsets) -> Tokens:
        """Count a text as `distinct` gives it, and return it in this generation's numbers."""
        known = len(self._raw_tokens)
        numbers = self._raw_tokens.number(spellings.tobytes())
        self._tokenise(self._raw_tokens.spellings(known))
        if len(self._raw_tokens) > len(self._raw_counts):
            self._raw_counts = np.pad(self._raw_counts, (0, len(self._raw_tokens)))
        self._raw_counts[numbers] += counts
        self.lengths.append(len(text))
        return numbers.take(text)

    def words(self) -> tuple[list[bytes], NDArray[np.int64]]:
        """Return the words and their counts, by number."""
        counts = np.zeros(len(self._words) + 1, np.int64)  # the last is for boundaries
        each = self._raw_counts[: len(self.word_counts)].repeat(self.word_counts)
        np.add.at(counts, self.word_numbers, each)
        return self._words.spellings(), counts[:-1]

    def _tokenise(self, new: list[bytes]) -> None:
        word_counts = np.ones(len(new), np.int32)
        for index, raw in enumerate(new):
            if raw.strip(_PLAIN):
                words = self._tokenizer(raw.decode())
                new[index] = " ".join(words).encode()
                word_counts[index] = len(words)
        self.word_counts.frombytes(word_counts.tobytes())
        self.word_numbers.frombytes(self._words.number(b" ".join([*new, b""])).tobytes())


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
        self._generation = _Generation(tokenizer)
        self._numbered = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._words_of_raw = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._seen = sqlite3.connect(scratch / "words.sqlite")
        self._seen.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE seen (word BLOB, count INTEGER);"
        )
        self._stored: list[tuple[list[int], int]] = []  # each generation's lengths, and its words
        self._only_words: list[bytes] = []  # if one generation is all, they stay in memory
        self.tokens_read = 0

    def close(self) -> None:
        """Close the temporary files."""
        self._numbered.close()
        self._words_of_raw.close()
        self._seen.close()

    def add(self, batches: Iterable[bytes]) -> None:
        """Count the words of these batches, and store the text as numbers."""
        translation = np.frombuffer(self._tokenizer.ascii_table(), np.uint8)
        batches = iter(batches)
        groups = iter(lambda: list(islice(batches, BATCHES_A_PART)), [])
        parts = (np.frombuffer(b" ".join(group), np.uint8) for group in groups)
        for part in in_order(lambda text: distinct(text, translation), parts, _MOST_THREADS):
            if len(self._generation) >= GENERATION_SIZE:
                self._to_disk(*self._end_generation())
            self._numbered.write(self._generation.add(*part).data)

    def frequent_words(self, min_count: int) -> list[tuple[str, int]]:
        """Return the words that reach `min_count` and their counts, the most frequent first.

        No text can be added after this.
        """
        words, counts = self._end_generation()
        if len(self._stored) > 1:
            self._to_disk(words, counts)
            return self._seen.execute(
                "SELECT CAST(word AS TEXT), sum(count) AS total FROM seen GROUP BY word "
                "HAVING total >= ? ORDER BY total DESC, word",
                (min_count,),
            ).fetchall()
        self._only_words = words
        frequent = np.flatnonzero(counts >= min_count).tolist()
        frequent.sort(key=words.__getitem__)
        order = np.array(frequent, np.intp)[np.argsort(-counts[frequent], kind="stable")]
        spelt = [words[number].decode() for number in order.tolist()]
        return list(zip(spelt, counts[order].tolist(), strict=True))

    def renumbered(self, words: list[str]) -> Iterator[tuple[Tokens, NDArray[np.int64]]]:
        """Yield the text in parts, as places in `words` and the line number of each.

        Other words, and empty lines, are left out.
        """
        rows = {word.encode(): row for row, word in enumerate(words)}
        seen = chain(self._only_words, map(itemgetter(0), self._seen.execute(_IN_ORDER)))
        is_open = False
        lines_before = 0
        self._numbered.seek(0)
        self._words_of_raw.seek(0)
        for lengths, word_count in self._stored:
            of_words = map(rows.get, islice(seen, word_count), repeat(_RARE))
            row_of = np.fromiter(chain(of_words, [BOUNDARY]), np.int32)
            starts = np.load(self._words_of_raw)
            renumber = partial(_renumber, starts, row_of[np.load(self._words_of_raw)])
            parts = (np.frombuffer(self._numbered.read(4 * size), np.int32) for size in lengths)
            for tokens, lines, line_count in in_order(renumber, parts, _MOST_THREADS):
                skipped = int(len(tokens) > 0 and tokens[0] == BOUNDARY and not is_open)
                yield tokens[skipped:], lines[skipped:] + np.int64(lines_before)
                is_open = bool(tokens[-1] != BOUNDARY) if len(tokens) else is_open
                lines_before += line_count

    def _end_generation(self) -> tuple[list[bytes], Offsets]:
        """Store what its numbers mean, start the next, and return its words with their counts."""
        ended = self._generation
        self._generation = _Generation(self._tokenizer)
        words, counts = ended.words()
        self.tokens_read += int(counts.sum())
        self._stored.append((ended.lengths, len(words)))
        np.save(self._words_of_raw, np.append(0, np.cumsum(ended.word_counts)))
        np.save(self._words_of_raw, ended.word_numbers)
        return words, counts

    def _to_disk(self, words: list[bytes], counts: Offsets) -> None:
        rows = zip(words, counts.tolist(), strict=True)
        self._seen.executemany("INSERT INTO seen VALUES (?, ?)", rows)


@jit()
def _renumber(starts: Offsets, rows: Tokens, numbers: Tokens) -> tuple[Tokens, Tokens, int]:
    """Return the rows of the raw tokens' words, their lines, and how many lines end in this part.

    Raw token n has `rows[starts[n] : starts[n + 1]]`. Repeated boundaries become one. A boundary at
    the start is kept, for the caller to judge.
    """
    room = 1
    for number in numbers:
        room += starts[number + 1] - starts[number]
    tokens = np.empty(room, np.int32)
    lines = np.empty(room, np.int32)
    kept = 0
    line = 0
    previous = 0
    for number in numbers:
        for index in range(starts[number], starts[number + 1]):
            row = rows[index]
            tokens[kept] = row
            lines[kept] = line
            if row != _RARE:
                kept += row != BOUNDARY or previous != BOUNDARY
                line = line + (row == BOUNDARY)
                previous = row
    return tokens[:kept], lines[:kept], line
