"""A model's `wv`: gensim's KeyedVectors, with a working way to take in published vectors."""

import copyreg
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from softdebias.api.conversions import PathName
from softdebias.embedding.reading import read_vectors
from softdebias.errors import InputError


class ModelVectors(KeyedVectors):  # type: ignore[misc]
    """KeyedVectors that are saved as gensim's own class, so that they load without softdebias."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copyreg._reconstructor, (KeyedVectors, object, None), vars(self)  # type: ignore[attr-defined]

    def intersect_word2vec_format(
        self,
        fname: PathName,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take the vectors of the vocabulary's words from a file, whose format is recognised.

        As in gensim, training leaves them as they are unless `lockf` is 1. gensim's own method
        fails on a new model's locks, and on binary files under NumPy 2.3 or later.
        """
        published = read_vectors(Path(fname), encoding=None if encoding == "utf8" else encoding)
        if (dim := published.vectors.shape[1]) != self.vector_size:
            problem = f"it has {dim} dimensions, and the model {self.vector_size}"
            raise InputError(fname, f"{problem}. Pass vector_size={dim}.")
        theirs = published.vocabulary.rows
        shared = {
            row: theirs[key] for row, key in enumerate(map(str, self.index_to_key)) if key in theirs
        }
        if not shared:
            raise InputError(fname, "it has no word of the vocabulary. Call build_vocab first.")
        self.vectors[list(shared)] = published.vectors[list(shared.values())]
        self.norms = None
        locks = np.resize(getattr(self, "vectors_lockf", np.ones(1, np.float32)), len(self))
        locks[list(shared)] = lockf
        # gensim repeats a short array over the words, so a single 1 also serves later ones.
        self.vectors_lockf = locks[:1] if (locks == 1).all() else locks


def make_ours(wv: object) -> None:
    """Give plain KeyedVectors the methods of `ModelVectors`, in place."""
    if type(wv) is KeyedVectors:
        wv.__class__ = ModelVectors
