"""Word2vec's binary format, with or without a newline after each row."""

from pathlib import Path
from typing import IO

import numpy as np

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.odd_keys import OddKeyRule
from softdebias.embedding.rows import RowCollector, count_mismatch
from softdebias.errors import InputError

MAX_KEY_BYTES = 1 << 22
_CHUNK_BYTES = 1 << 23


def read_binary_vectors(
    path: Path,
    stream: IO[bytes],
    declared: int,
    dim: int,
    limit: int | None,
    encoding: str | None,
    odd_keys: OddKeyRule,
) -> Embedding:
    """Read up to `limit` of the `declared` rows, from a stream that is just past the header."""
    rows = RowCollector(path, dim, encoding, odd_keys)
    wanted = declared if limit is None else min(declared, limit)
    rest = b""
    while rows.rows_read < wanted:
        chunk = stream.read(_CHUNK_BYTES)
        if not chunk:
            raise count_mismatch(path, declared, rows.rows_read)
        buffer = rest + chunk
        start = 0
        keys = []
        values = []
        for row in range(rows.rows_read, wanted):
            space = buffer.find(b" ", start, start + MAX_KEY_BYTES)
            if _is_key_of_one_space(buffer, start, space, dim):
                space += 1
            end = space + 1 + 4 * dim
            if end > len(buffer) or (space < 0 and len(buffer) - start < MAX_KEY_BYTES):
                break
            key = buffer[start:space].lstrip(b"\r\n") if space >= 0 else b"\0"
            if b"\n" in key.rstrip(b"\n") or b"\0" in key:
                raise InputError(
                    path,
                    f"row {row + 1} does not start with a word. The file is damaged, or its "
                    f"vectors do not have the header's {dim} dimensions. Export it again.",
                )
            keys.append(key.decode(errors="surrogateescape"))
            values.append(buffer[space + 1 : end])
            start = end
        rows.add(keys, np.frombuffer(b"".join(values), dtype="<f4").reshape(-1, dim))
        rest = buffer[start:]
    if wanted == declared and (rest + stream.read(_CHUNK_BYTES)).strip():
        raise count_mismatch(path, declared, None)
    return rows.finish()


def _is_key_of_one_space(buffer: bytes, start: int, space: int, dim: int) -> bool:
    """Return whether the key at `start` is a single space, and not blank.

    Only the position of the newline after the row tells the two apart.
    """
    if space < 0 or buffer[space + 1 : space + 2] != b" " or buffer[start:space].strip(b"\r\n"):
        return False
    return not buffer.startswith(b"\n", space + 1 + 4 * dim)
