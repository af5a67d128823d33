"""Parsing rows of decimal numbers, several times as fast as numpy does."""

import numpy as np
from numpy.typing import NDArray

from softdebias.jit.cache import jit

_POWERS = np.array([float(f"1e{exponent}") for exponent in range(100)])
_SPACE, _TAB, _NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _E = b" \t\n+-.0e"
_MOST = 10**17  # further digits are far below a float32's precision


def parse_rows(rows: list[str], dim: int) -> NDArray[np.float32] | None:
    """Parse the rows into a matrix, or return None unless each is `dim` plain decimals.

    Only a file's last row may lack a newline.
    """
    text = np.frombuffer(("".join(rows) + "\n\0").encode(errors="replace"), np.uint8)
    if len(text) < 2 * len(rows) * dim:
        return None
    values = np.empty((len(rows), dim), np.float32)
    return values if _parse(text, values) else None


@jit()
def _digit(character: np.uint8) -> int:
    """Return the value of a digit, or a negative number for any other character."""
    digit = int(np.intp(character)) - _ZERO
    return digit if digit <= 9 else -1


@jit()
def _parse(text: NDArray[np.uint8], values: NDArray[np.float32]) -> bool:
    """Fill `values` from the text's bytes. Return False at anything but plain decimals."""
    at = np.uintp(0)
    one = np.uintp(1)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            while text[at] == _SPACE or text[at] == _TAB:
                at += one
            is_negative = text[at] == _MINUS
            at += np.uintp(is_negative | (text[at] == _PLUS))
            mantissa = exponent = digits = has_point = 0
            while True:
                digit = _digit(text[at])
                if digit < 0:
                    if text[at] != _POINT or has_point:
                        break
                    has_point = 1
                elif mantissa < _MOST:
                    mantissa = 10 * mantissa + digit
                    digits = digits + 1
                    exponent -= has_point
                else:
                    exponent += 1 - has_point
                at += one
            if text[at] | 32 == _E:
                sign = -1 if text[at + one] == _MINUS else 1
                power = 0
                at += np.uintp(2 if sign < 0 or text[at + one] == _PLUS else 1)
                digits *= _digit(text[at]) >= 0
                while _digit(text[at]) >= 0 and power < 1000:
                    power = 10 * power + _digit(text[at])
                    at = at + one
                exponent += sign * power
            is_ended = text[at] == _SPACE or text[at] == _TAB or text[at] == _NEWLINE
            if not (digits and is_ended and abs(exponent) < len(_POWERS)):
                return False
            size = mantissa / _POWERS[-exponent] if exponent < 0 else mantissa * _POWERS[exponent]
            values[row, column] = -size if is_negative else size
        while text[at] == _SPACE or text[at] == _TAB:
            at += one
        if text[at] != _NEWLINE:
            return False
        at += one
    return True
