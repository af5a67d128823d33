"""Numbering raw tokens, without a Python object for each occurrence.

A raw token is what lies between two spaces. The tokenizer may find any number of words in it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from softdebias.jit.cache import jit

Bytes = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Numbers = NDArray[np.int32]
Offsets = NDArray[np.int64]

_SPACE, _NEWLINE = b" \n"
# A key reads a raw token's bytes as the digits 1 to 256. A short one is then known by its key
# alone, which saves most reads of a spelling. Longer ones overflow to a hash, and get the top bit.
_BASE = np.uint64(257)
_EXACT_LENGTH = 7
_HASHED = np.uint64(1 << 63)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


class Numbering:
    """Numbers distinct raw tokens, or words, in order of first appearance, with a hash table."""

    def __init__(self) -> None:
        self._count = 0
        self._table = _empty_table(0, 0)

    def __len__(self) -> int:
        return self._count

    def number(self, text: bytes) -> Numbers:
        """Return the number of everything that lies before a space in `text`."""
        characters = np.frombuffer(text, np.uint8).copy()
        ends, lengths, keys = _split(characters)
        self._make_room(self._count + len(keys), self._table.starts[self._count] + len(text))
        numbers, self._count = _number(characters, ends, lengths, keys, self._table, self._count)
        return np.asarray(numbers)

    def spellings(self, first: int = 0) -> list[bytes]:
        """Return what has the numbers from `first` on."""
        return self._joined(first).tobytes().split(b" ")[:-1]

    def _joined(self, first: int) -> Bytes:
        return self._table.spellings[self._table.starts[first] : self._table.starts[self._count]]

    def _make_room(self, count: int, length: int) -> None:
        if count > len(self._table.keys) or length > len(self._table.spellings):
            known = self._joined(0)
            self._table = _empty_table(2 * count, 2 * length)
            # Met again in their order, the known ones get their numbers back.
            _number(known, *_split(known), self._table, 0)


class _Table(NamedTuple):
    slots: Numbers  # each has a number plus 1, or 0 if it is free
    keys: Keys  # by number
    starts: Offsets  # by number, where its spelling starts
    spellings: Bytes  # each with a space after it


@jit()
def distinct(text: Bytes, translation: Bytes) -> tuple[Numbers, Bytes, Offsets]:
    """Number the raw tokens of one text from 0, after translating its bytes.

    Return each token's number, and by number the spellings, each before a space, and the counts. A
    newline becomes a raw token of its own, a NUL.
    """
    characters = _translate(text, translation)
    ends, lengths, keys = _split(characters)
    table = _empty_table(len(keys), len(characters))
    numbers, count = _number(characters, ends, lengths, keys, table, 0)
    counts = np.zeros(count, np.int64)
    for number in numbers:
        counts[number] += 1
    return numbers, table.spellings[: table.starts[count]], counts


@jit()
def _empty_table(count: int, length: int) -> _Table:
    """Return a table with room for `count` spellings of `length` bytes in all."""
    size = 1
    while size <= 1.25 * count:
        size *= 2
    starts = np.empty(count + 1, np.int64)
    starts[0] = 0
    keys = np.empty(count, np.uint64)
    return _Table(np.zeros(size, np.int32), keys, starts, np.empty(length, np.uint8))


@jit()
def _translate(text: Bytes, table: Bytes) -> Bytes:
    out = np.empty(3 * len(text) + 1, np.uint8)
    length = np.uintp(0)
    for character in text:
        if character == _NEWLINE:
            out[length] = _SPACE
            out[length + np.uintp(1)] = 0
            length = length + np.uintp(2)
            character = np.uint8(_SPACE)
        out[length] = table[character]
        length += np.uintp(1)
    out[length] = _SPACE
    return out[: np.intp(length) + 1]


@jit()
def _split(text: Bytes) -> tuple[Offsets, Offsets, Keys]:
    """Return each raw token's end, length and key.

    The loop has no branches, since the CPU cannot predict where a word ends.
    """
    room = len(text) // 2 + 1
    ends = np.empty(room, np.int64)
    lengths = np.empty(room, np.int64)
    keys = np.empty(room, np.uint64)
    found = 0
    length = 0
    key = np.uint64(0)
    for end in range(len(text)):
        is_space = text[end] == _SPACE
        ends[found] = end
        lengths[found] = length
        keys[found] = key
        found += is_space & (length > 0)
        inside = 1 - is_space
        key = (key * _BASE + np.uint64(text[end] + 1)) * np.uint64(inside)
        length = (length + 1) * inside
    return ends[:found], lengths[:found], keys[:found]


@jit()
def _number(
    text: Bytes, ends: Offsets, lengths: Offsets, keys: Keys, table: _Table, count: int
) -> tuple[Numbers, int]:
    """Look up each raw token, adding the new ones. Return their numbers and the table's size."""
    slots, known_keys, starts, spellings = table
    numbers = np.empty(len(keys), np.int32)
    mask = len(slots) - 1
    for index in range(len(keys)):
        length = lengths[index]
        start = ends[index] - lengths[index]
        key = keys[index] if length <= _EXACT_LENGTH else keys[index] | _HASHED
        slot = np.int64(key * _SCATTER >> np.uint64(32)) & mask
        while slots[slot]:
            if known_keys[slots[slot] - 1] == key:
                if length <= _EXACT_LENGTH:
                    break
                # The space is compared too, so this stops within the stored raw token.
                stored = starts[slots[slot] - 1]
                same = 0
                while same <= length and spellings[stored + same] == text[start + same]:
                    same += 1
                if same > length:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            for offset in range(length + 1):
                spellings[starts[count] + offset] = text[start + offset]
            known_keys[count] = key
            starts[count + 1] = starts[count] + length + 1
            count += 1
            slots[slot] = count
        numbers[index] = slots[slot] - 1
    return numbers, count
