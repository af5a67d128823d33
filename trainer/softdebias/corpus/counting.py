"""The one pass over the text: number the words as they come, and count them."""

import os
import re
import sqlite3
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.pieces import Pieces, expand
from softdebias.corpus.tokens import BOUNDARY, Tokens
from softdebias.words.tokenizer import Tokenizer

# Past this many distinct pieces or words, the counts go to disk and the numbering starts again.
GENERATION_SIZE = 1_000_000
BATCH_CHARACTERS = 1 << 18
_CHUNK_TOKENS = 1 << 18
_RARE = BOUNDARY - 1
_LINE_END = b" \0 "


class _Numbering:
    """Word numbers for text. Pieces repeat, so the tokenizer runs once for each distinct one."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._table = tokenizer.ascii_table()
        self._pieces = Pieces()
        self._pieces.number(_LINE_END)
        self._piece_words, self._piece_starts = array("i", [BOUNDARY]), array("q", [0, 1])
        self.words: dict[str, int] = {}

    def __len__(self) -> int:
        return max(len(self._pieces), len(self.words))

    def __call__(self, text: bytes) -> Tokens:
        pieces, new = self._pieces.number(text.translate(self._table).replace(b"\n", _LINE_END))
        for piece in new:
            is_plain = piece.isalnum() and piece.islower()
            for word in [piece.decode()] if is_plain else self._tokenizer(piece.decode()):
                self._piece_words.append(self.words.setdefault(word, len(self.words)))
            self._piece_starts.append(len(self._piece_words))
        starts, words = np.asarray(self._piece_starts), np.asarray(self._piece_words)
        return np.asarray(expand(pieces, starts, words))


def batches(texts: Iterable[str]) -> Iterator[bytes]:
    pending, size = [], 0
    cut = re.compile(rf".{{1,{BATCH_CHARACTERS}}}[^ \n]*", re.DOTALL)  # one text can be huge
    for piece in (found[0] for text in texts for found in cut.finditer(text)):
        pending.append(piece)
        size += len(piece)
        if size >= BATCH_CHARACTERS:
            yield "".join(pending).encode(errors="replace")
            pending, size = [], 0
    yield "".join(pending).encode(errors="replace")


class WordCounter:
    """Counts exactly, in bounded memory, however many distinct words the text has."""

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
        self._numbered.close()
        self._seen.close()

    def add(self, batch: bytes) -> None:
        numbers = self._numbering(batch)
        self._numbered.write(numbers.data)
        self._generation_tokens += len(numbers)
        if len(self._numbering) >= GENERATION_SIZE:
            self._store_generation()

    def frequent_words(self, min_count: int) -> list[tuple[str, int]]:
        """Words and counts, the most frequent first. No text can be added after this."""
        if not self._generations:  # all is still in memory
            frequent = [(word, count) for word, count in self._count() if count >= min_count]
            return sorted(frequent, key=lambda entry: (-entry[1], entry[0]))
        self._store_generation()
        return self._seen.execute(
            "SELECT word, sum(count) AS total FROM seen GROUP BY word HAVING total >= ? "
            "ORDER BY total DESC, word",
            (min_count,),
        ).fetchall()

    def renumbered(self, rows: dict[str, int]) -> Iterator[tuple[Tokens, NDArray[np.int64]]]:
        """The text as vocabulary rows, and their lines. Other words and empty lines drop out."""
        previous, lines_before = np.array([BOUNDARY], dtype=np.int32), 0
        self._numbered.seek(0)
        for token_count, words in self._words_by_generation():
            row_of = np.array([*map(rows.get, words, repeat(_RARE)), BOUNDARY], np.int32)
            for numbers in self._read(token_count):
                tokens = row_of[numbers]
                tokens = np.concatenate([previous, tokens[tokens != _RARE]])
                is_word = tokens != BOUNDARY
                ends = np.flatnonzero(~is_word[1:])
                kept = is_word[1:] | is_word[:-1]
                lengths = np.diff(ends, prepend=-1, append=len(kept) - 1)
                lines = np.repeat(lines_before + np.arange(len(lengths)), lengths)
                yield tokens[1:][kept], lines[kept]
                previous, lines_before = tokens[-1:], lines_before + len(ends)

    def _words_by_generation(self) -> Iterator[tuple[int, Iterable[str]]]:
        seen = self._seen.execute("SELECT word FROM seen ORDER BY rowid")
        for token_count, word_count in self._generations:
            yield token_count, (word for (word,) in islice(seen, word_count))
        yield self._generation_tokens, self._numbering.words

    def _count(self) -> Iterator[tuple[str, int]]:
        """Of the generation in memory, whose tokens end the file."""
        words = self._numbering.words
        self._numbered.seek(-4 * self._generation_tokens, os.SEEK_END)
        counts = np.zeros(len(words), dtype=np.int64)
        for numbers in self._read(self._generation_tokens):
            counts += np.bincount(numbers[numbers != BOUNDARY], minlength=len(words))
        self.tokens_read += int(counts.sum())
        return zip(words, counts.tolist(), strict=True)

    def _store_generation(self) -> None:
        self._seen.executemany("INSERT INTO seen VALUES (?, ?)", self._count())
        self._generations.append((self._generation_tokens, len(self._numbering.words)))
        self._generation_tokens, self._numbering = 0, _Numbering(self._tokenizer)

    def _read(self, count: int) -> Iterator[Tokens]:
        for start in range(0, count, _CHUNK_TOKENS):
            size = 4 * min(_CHUNK_TOKENS, count - start)
            yield np.frombuffer(self._numbered.read(size), np.int32)
