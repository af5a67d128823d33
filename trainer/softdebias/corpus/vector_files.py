"""Recognising word vectors among a corpus's files, where their numbers would pass for text."""

import re
from collections import Counter

VECTORS = "word vectors"
USE_INIT = "Give text as the corpus. To train on from these vectors, pass them with --init."
HEAD_BYTES = 1 << 18  # enough for a few rows of thousands of dimensions

_ROWS_JUDGED = 20
_MIN_ROWS = 3
_MIN_DIM = 3
_HEADER = re.compile(r"[ \t]*\d+[ \t]+(\d{1,9})[ \t]*")
_BINARY_OPENING = re.compile(rb"\d+ \d+\r?\n[^ \n]* ")
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a]")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


def is_binary_vectors(head: bytes) -> bool:
    """Tell whether a file that starts so is in word2vec's or fastText's binary format."""
    if not (opening := _BINARY_OPENING.match(head)):
        return head.startswith(_FASTTEXT_MAGIC)
    body = head[opening.end() :]
    return len(_CONTROL_BYTE.findall(body)) > len(body) / 50  # about 6% of a float's bytes are such


def is_text_vectors(head: str) -> bool:
    """Tell whether nearly all first rows are one word and then equally many decimals."""
    lines = [line for line in head.split("\n", _ROWS_JUDGED + 1)[:-1] if line.strip()]
    if len(lines) < _MIN_ROWS:
        return False
    header = _HEADER.fullmatch(lines[0])
    rows = lines[1:]  # the first may be a header, or name the columns
    for delimiter in (None, ";", ","):
        values = [_values(row, delimiter) for row in rows]
        dim, count = Counter(map(len, values)).most_common(1)[0]
        if count < 0.8 * len(rows):  # a few keys may have spaces
            continue
        # Whole numbers may be the items of a sequence, and they count only under a header.
        decimals = sum(not value.lstrip("+-").isdigit() for row in values for value in row)
        is_declared = bool(header and int(header[1]) == dim > 1 and count == len(rows))
        if is_declared or (dim >= _MIN_DIM and decimals > dim * count / 2):
            return True
    return False


def _values(row: str, delimiter: str | None) -> list[str]:
    """Return the cells after the first, if that is one word and they are all numbers."""
    key, *cells = row.strip().rstrip(",;").split(delimiter) or [""]
    if len(key.split()) > 1 or not all(_NUMBER.fullmatch(cell.strip(' "')) for cell in cells):
        return []
    return [cell.strip(' "') for cell in cells]
