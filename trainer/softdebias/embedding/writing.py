"""Writing vectors that gensim opens, in the format that the file's name says."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from xopen import xopen

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.odd_keys import OddKeyRule, report_odd_keys
from softdebias.errors import InputError
from softdebias.io.writing import atomic_path
from softdebias.notices import warn

_PACKINGS = {".gz": "gz", ".bz2": "bz2", ".xz": "xz"}
_BINARY_BY_SUFFIX = {".bin": True, ".txt": False, ".vec": False}
_SEPARATORS = re.compile(r"[ \t\r\n\0]")


def is_binary_name(path: Path) -> bool:
    """Return True if the file's name asks for binary, False if for text, or else refuse it."""
    name = Path(path.name.lower())
    suffix = Path(name.stem).suffix if name.suffix in _PACKINGS else name.suffix
    if suffix not in _BINARY_BY_SUFFIX:
        raise InputError(
            path,
            "the name does not say a format. End it in .bin (word2vec binary), or .txt or .vec "
            "(word2vec text), and add .gz, .bz2 or .xz to compress. For a folder, add "
            "--format model2vec.",
        )
    return _BINARY_BY_SUFFIX[suffix]


def with_writable_keys(source: str, embedding: Embedding, odd_keys: OddKeyRule) -> Embedding:
    """Refuse or drop the rows whose keys word2vec's formats cannot hold."""
    words = embedding.vocabulary.words
    if not (unfit := {row: word for row, word in enumerate(words) if _SEPARATORS.search(word)}):
        return embedding
    if len(unfit) == len(words):
        raise InputError(source, "every key has a space. To keep them, add --format model2vec.")
    mend = "word2vec's formats cannot hold that. To keep such keys, add --format model2vec."
    report_odd_keys(source, unfit, "has a space or another separator", odd_keys, mend)
    return embedding.select(np.delete(np.arange(len(words)), list(unfit)))


def write_vectors(path: Path, embedding: Embedding, new: bool = False) -> None:
    """Write a word2vec file atomically. With `new`, refuse to replace an existing file."""
    binary = is_binary_name(path)
    vectors = embedding.vectors.astype("<f4", copy=False)
    renamed = _writable_keys(embedding.vocabulary.words)
    # Nine digits bring every float32 back exactly.
    text_row = b" ".join([b"%.9g"] * vectors.shape[1])
    packing = _PACKINGS.get(path.suffix.lower())
    with (
        atomic_path(path, new) as partial,
        xopen(partial, "wb", 6, threads=0, format=packing) as stream,
    ):
        stream.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(embedding.vocabulary.words, vectors, strict=True):
            row = vector.tobytes() if binary else text_row % tuple(vector.tolist())
            stream.write(b"%s %s\n" % (renamed.get(word, word).encode(), row))
    if renamed:
        old, key = next(iter(renamed.items()))
        problem = f"A key cannot hold a space here, so {len(renamed)} keys have underscores"
        warn(f"{problem}.", f"Example: {old!r} is now {key!r}.")


def _writable_keys(words: Sequence[str]) -> dict[str, str]:
    """Map each key that holds a separator to a new key with underscores in its place.

    More underscores are appended while another key has that spelling.
    """
    renamed = {}
    taken = set(words)
    for word in filter(_SEPARATORS.search, words):
        key = _SEPARATORS.sub("_", word)
        while key in taken:
            key += "_"
        taken.add(key)
        renamed[word] = key
    return renamed
