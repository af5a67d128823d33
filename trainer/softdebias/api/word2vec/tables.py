"""A gensim model's arrays, which training reads and writes in place, row by row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray

from softdebias.geometry import Matrix
from softdebias.skipgram.step import Model
from softdebias.words.vocabulary import Rows

# A model's attributes that have a row for each word, besides its `wv`.
LEARNT_ARRAYS = ("syn1neg", "vectors_before_edit", "row_checksums", "class_counts")


@dataclass(frozen=True)
class Tables:
    """The arrays of one model, each with a row for every word.

    A method that ends with an edit trains on from the `unedited` vectors, which alone fit the
    context vectors. A row that the calling program has changed since is taken as it now is.
    """

    vectors: Matrix  # those that the program sees
    contexts: Matrix
    unedited: Matrix | None
    checksums: NDArray[np.uint32] | None  # of each row of `vectors`, when it was last written

    @staticmethod
    def of(model: Any, is_edited: bool) -> "Tables":
        """Return the model's arrays, after making them fit its vocabulary and open to writing."""
        vectors = model.wv.vectors = np.require(model.wv.vectors, np.float32, ["C", "W"])
        model.syn1neg = grown(getattr(model, "syn1neg", None), vectors.shape)
        if is_edited:
            known = 0 if model.vectors_before_edit is None else len(model.vectors_before_edit)
            model.vectors_before_edit = grown(model.vectors_before_edit, vectors.shape)
            model.row_checksums = grown(model.row_checksums, vectors.shape[:1], np.uint32)
            model.vectors_before_edit[known:] = vectors[known:]
            model.row_checksums[known:] = row_checksums(vectors[known:])
        return Tables(vectors, model.syn1neg, model.vectors_before_edit, model.row_checksums)

    def changed_outside(self, rows: Rows | slice) -> NDArray[np.bool_]:
        """Return for each of these rows whether the program has changed its edited vector."""
        assert self.checksums is not None
        return np.asarray(row_checksums(self.vectors[rows]) != self.checksums[rows])

    def read(self, rows: Rows) -> Model:
        """Return a copy of these rows, to train on."""
        inputs = (self.vectors if self.unedited is None else self.unedited)[rows]
        if self.unedited is not None:
            changed = self.changed_outside(rows)
            inputs[changed] = self.vectors[rows[changed]]
        return Model(torch.from_numpy(inputs), torch.from_numpy(self.contexts[rows]))

    def write(self, rows: Rows, trained: Model, vectors: Matrix) -> None:
        """Store the trained rows, with the `vectors` that the program is to see for them."""
        self.vectors[rows] = vectors
        self.contexts[rows] = trained.outputs.numpy()
        if self.unedited is not None and self.checksums is not None:
            self.unedited[rows] = trained.inputs.numpy()
            self.checksums[rows] = row_checksums(vectors)


def follow_the_keys(model: Any, earlier: list[Any]) -> None:
    """Reorder the model's other arrays, if its words were in the `earlier` order and are sorted."""
    if set(earlier) != model.wv.key_to_index.keys():
        return
    order = np.argsort([model.wv.key_to_index[key] for key in earlier])
    for name in LEARNT_ARRAYS:
        if (table := getattr(model, name, None)) is not None:
            setattr(model, name, grown(table, (len(order), *table.shape[1:]), table.dtype)[order])


def row_checksums(vectors: Matrix) -> NDArray[np.uint32]:
    """Return a polynomial hash of each row's bits, which is the same on every machine."""
    bits = np.ascontiguousarray(vectors, np.float32).view(np.uint32)
    weights = np.cumprod(np.full(vectors.shape[1], 0x9E3779B1, np.uint32), dtype=np.uint32)
    return np.asarray(np.einsum("wd,d->w", bits ^ (bits >> 16), weights))


def grown(
    table: NDArray[Any] | None, shape: tuple[int, ...], kind: DTypeLike = np.float32
) -> NDArray[Any]:
    """Return the table itself if it has this shape and can be written, or else a padded copy."""
    if table is not None and table.shape == shape:
        return np.require(table, kind, ["C", "W"])
    larger: NDArray[Any] = np.zeros(shape, kind)
    if table is not None:
        larger[: len(table)] = table
    return larger
