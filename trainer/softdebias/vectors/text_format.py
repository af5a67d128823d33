"""Text vectors: word2vec and fastText with a header, GloVe without."""

import re
import statistics
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO

import numpy as np

from softdebias.errors import InputError
from softdebias.files.reading import decode, numbered_lines
from softdebias.geometry.subspace import Matrix
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.rows import RowCollector, count_mismatch, printable_key

HEADER = re.compile(r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,9})[ \t]*")
# Only these separate fields: a no-break space can be part of a key.
_FIELD = re.compile(r"[^ \t\n]+")
_BATCH = 2048

Line = tuple[int, str]


def read_text_vectors(path: Path, stream: IO[bytes], limit: int | None) -> Embedding:
    lines: Iterator[Line] = (
        line for line in numbered_lines(decode(stream)) if line[1].strip(" \t\n")
    )
    opening = list(islice(lines, 21))
    if not opening:
        raise InputError(path, "the file is empty. Export the vectors again.")
    declared = None
    if header := HEADER.fullmatch(opening[0][1].rstrip("\n")):
        declared, dim = int(header[1]), int(header[2])
        opening = opening[1:]
    else:
        dim = statistics.mode(_trailing_numbers(text) for _, text in opening)
    if dim < 2:
        raise InputError(
            path,
            "these are not word vectors. Each line must be a word and then its numbers, with "
            "spaces between them and a point in decimals.",
            1,
        )
    rows = RowCollector(path, dim)
    lines = chain(opening, lines)
    wanted = islice(lines, limit)
    while batch := list(islice(wanted, _BATCH)):
        keys, vectors = _parse_plain(batch, dim) or _parse_each(path, batch, dim)
        rows.add(keys, vectors, [number for number, _ in batch])
    if declared is not None and rows.rows_read > declared:
        raise count_mismatch(path, declared, None)
    if declared is not None and rows.rows_read not in (declared, limit):
        raise count_mismatch(path, declared, rows.rows_read)
    return rows.finish()


def is_number(field: str) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return field.isascii() and "_" not in field


def _trailing_numbers(text: str) -> int:
    return sum(1 for _ in takewhile(is_number, reversed(_FIELD.findall(text)[1:])))


def _parse_plain(batch: list[Line], dim: int) -> tuple[list[str], Matrix] | None:
    """The fast way, for lines that are a one-part key and then `dim` numbers."""
    parts = [text.partition(" ") for _, text in batch]
    if any(not key or "\t" in key or not rest.strip() for key, _, rest in parts):
        return None
    try:
        vectors = np.loadtxt([rest for *_, rest in parts], np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    return ([key for key, *_ in parts], vectors) if vectors.shape == (len(batch), dim) else None


def _parse_each(path: Path, batch: list[Line], dim: int) -> tuple[list[str], Matrix]:
    keys, vectors = [], np.empty((len(batch), dim), dtype=np.float32)
    for index, (number, text) in enumerate(batch):
        fields = _FIELD.findall(text)
        key_parts, values = fields[:-dim], fields[-dim:]
        # A key may have spaces, but one that ends in a decimal has taken a value for its own.
        too_long = len(key_parts) > 1 and is_number(key_parts[-1]) and not key_parts[-1].isdigit()
        try:
            if not key_parts or too_long:
                raise ValueError
            with np.errstate(over="ignore"):
                vectors[index] = values
        except ValueError:
            raise InputError(path, _fault(fields, dim), number) from None
        keys.append(" ".join(key_parts))
    return keys, vectors


def _fault(fields: list[str], dim: int) -> str:
    word = printable_key(fields[0])[:40]
    odd = [field for field in fields[1:][-dim:] if not is_number(field)]
    if odd and len(fields) > dim:
        problem = f"has {printable_key(odd[-1])[:40]!r} where a number belongs"
    else:
        problem = f"has {len(fields) - 1} values, not {dim}"
    return f"the row of {word!r} {problem}. Mend or remove it; if it is last, the file is cut off."
