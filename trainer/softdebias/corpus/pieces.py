"""Numbering the pieces of text between spaces, without a Python object for each occurrence."""

from collections.abc import Callable
from typing import TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int32]
Offsets = NDArray[np.int64]
Function = TypeVar("Function")

_SPACE = ord(" ")
_FREE = -1
_FNV_START, _FNV_PRIME = 0x811C9DC5, 0x01000193


class Pieces:
    """A hash table from each distinct piece to its number, in order of first appearance."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.zeros(0, np.int32)
        self._spellings = np.zeros(0, np.uint8)  # of all pieces, each with a space after it
        self._starts = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return self._count

    def number(self, text: bytes) -> tuple[Numbers, list[bytes]]:
        """The number of each piece of `text`, and the pieces that are new."""
        characters = np.frombuffer(bytearray(text + b" "), np.uint8)
        self._make_room(len(characters))
        known_end = self._starts[self._count]
        numbers, self._count = _number(
            characters, self._slots, self._spellings, self._starts, self._count
        )
        new = self._spellings[known_end : self._starts[self._count]].tobytes()
        return numbers, new.split(b" ")[:-1]

    def _make_room(self, text_length: int) -> None:
        end, most = self._starts[self._count], self._count + text_length // 2 + 1
        if end + text_length > len(self._spellings):
            self._spellings = np.pad(self._spellings, (0, len(self._spellings) + text_length))
        if 2 * most > len(self._slots):
            self._slots = np.full(1 << (2 * most).bit_length(), _FREE, np.int32)
            self._starts = np.zeros(len(self._slots) // 2 + 1, np.int64)
            # Met again in their order, the known pieces get their numbers back.
            _number(self._spellings[:end], self._slots, self._spellings, self._starts, 0)


_compiled: Callable[[Function], Function] = numba.njit(cache=True, nogil=True)


@_compiled
def _number(
    text: Bytes, slots: Numbers, spellings: Bytes, starts: Offsets, count: int
) -> tuple[Numbers, int]:
    numbers = np.empty(len(text) // 2, np.int32)
    found, start, code, mask = 0, 0, _FNV_START, len(slots) - 1
    for end in range(len(text)):
        if text[end] != _SPACE:
            code = ((code ^ text[end]) * _FNV_PRIME) & 0xFFFFFFFF
            continue
        length = end - start
        if length > 0:
            slot = (code ^ code >> 16) & mask
            while slots[slot] != _FREE:
                # The space is compared too, so this stops within the stored piece.
                stored, same = starts[slots[slot]], 0
                while same <= length and spellings[stored + same] == text[start + same]:
                    same += 1
                if same > length:
                    break
                slot = (slot + 1) & mask
            if slots[slot] == _FREE:
                for offset in range(length + 1):
                    spellings[starts[count] + offset] = text[start + offset]
                slots[slot], starts[count + 1] = count, starts[count] + length + 1
                count += 1
            numbers[found] = slots[slot]
            found += 1
        start, code = end + 1, _FNV_START
    return numbers[:found], count


@_compiled
def expand(numbers: Numbers, starts: Offsets, values: Numbers) -> Numbers:
    """For each number n, values[starts[n] : starts[n + 1]], joined."""
    length = 0
    for number in numbers:
        length += starts[number + 1] - starts[number]
    joined, filled = np.empty(length, np.int32), 0
    for number in numbers:
        for index in range(starts[number], starts[number + 1]):
            joined[filled] = values[index]
            filled += 1
    return joined
