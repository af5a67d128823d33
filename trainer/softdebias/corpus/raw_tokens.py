"""Numbering raw tokens, without a Python object for each occurrence.

A raw token is what lies between two spaces. The tokenizer may find any number of words in it.
"""

import numpy as np
from numpy.typing import NDArray

from softdebias.jit.cache import jit

Bytes = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Numbers = NDArray[np.int32]
Offsets = NDArray[np.int64]
Split = tuple[Bytes, Offsets, Offsets, Keys]  # a text, and its raw tokens as `_split` gives them

_SPACE, _NEWLINE = b" \n"
# A slot's columns. The key 0 marks a free slot.
_KEY = 0
_NUMBER = 1
# A key reads a raw token's bytes as the digits 1 to 256. A short one is then known by its key
# alone, which saves most reads of a spelling. Longer ones overflow to a hash, and get the top bit.
_BASE = np.uint64(257)
_EXACT_LENGTH = 7
_HASHED = np.uint64(1 << 63)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


class RawTokens:
    """Numbers distinct raw tokens in order of first appearance, with a hash table."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.zeros((0, 2), np.uint64)
        self._spellings = np.zeros(0, np.uint8)  # of all raw tokens, each with a space after it
        self._starts = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return self._count

    def number(self, text: Split) -> tuple[Numbers, bytes]:
        """Return the number of each raw token, and the new ones, each followed by a space."""
        self._make_room(len(text[0]), len(text[1]))
        known_end = self._starts[self._count]
        numbers, self._count = _number(
            *text, self._slots, self._spellings, self._starts, self._count
        )
        return numbers, self._spellings[known_end : self._starts[self._count]].tobytes()

    def _make_room(self, text_length: int, added: int) -> None:
        end = self._starts[self._count]
        most = self._count + added + 1
        if end + text_length > len(self._spellings):
            self._spellings = np.pad(self._spellings, (0, len(self._spellings) + text_length))
        if 2 * most > len(self._slots):
            self._slots = np.zeros((1 << (2 * most).bit_length(), 2), np.uint64)
            self._starts = np.zeros(len(self._slots) // 2 + 1, np.int64)
            # Met again in their order, the known raw tokens get their numbers back.
            known = split(self._spellings[:end].tobytes())
            _number(*known, self._slots, self._spellings, self._starts, 0)


def split(text: bytes, table: bytes = bytes(range(256))) -> Split:
    """Split a text into raw tokens, after translating its bytes by `table`.

    A newline becomes a raw token of its own, a NUL.
    """
    characters = _translate(np.frombuffer(text, np.uint8), np.frombuffer(table, np.uint8))
    return characters, *_split(characters)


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
    text: Bytes,
    ends: Offsets,
    lengths: Offsets,
    keys: Keys,
    slots: Keys,
    spellings: Bytes,
    starts: Offsets,
    count: int,
) -> tuple[Numbers, int]:
    """Look up each raw token, adding the new ones. Return their numbers and the table's size."""
    numbers = np.empty(len(keys), np.int32)
    mask = len(slots) - 1
    for index in range(len(keys)):
        length = lengths[index]
        start = ends[index] - lengths[index]
        key = keys[index] if length <= _EXACT_LENGTH else keys[index] | _HASHED
        slot = np.int64(key * _SCATTER >> np.uint64(32)) & mask
        while slots[slot, _KEY]:
            if slots[slot, _KEY] == key:
                if length <= _EXACT_LENGTH:
                    break
                # The space is compared too, so this stops within the stored raw token.
                stored = starts[slots[slot, _NUMBER]]
                same = 0
                while same <= length and spellings[stored + same] == text[start + same]:
                    same += 1
                if same > length:
                    break
            slot = (slot + 1) & mask
        if not slots[slot, _KEY]:
            for offset in range(length + 1):
                spellings[starts[count] + offset] = text[start + offset]
            slots[slot, _KEY] = key
            slots[slot, _NUMBER] = count
            starts[count + 1] = starts[count] + length + 1
            count += 1
        numbers[index] = slots[slot, _NUMBER]
    return numbers, count


@jit()
def expand(numbers: Numbers, starts: Offsets, values: Numbers, counts: Offsets) -> Numbers:
    """Replace each number n by `values[starts[n] : starts[n + 1]]`, and return the result.

    Each value that is not negative is also counted in `counts`.
    """
    length = 0
    for number in numbers:
        length += starts[number + 1] - starts[number]
    joined = np.empty(length, np.int32)
    filled = 0
    for number in numbers:
        for index in range(starts[number], starts[number + 1]):
            joined[filled] = values[index]
            filled += 1
            if values[index] >= 0:
                counts[values[index]] += 1
    return joined
