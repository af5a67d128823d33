"""PyTorch modules for users' own models."""

from collections.abc import Sequence

import numpy as np
import torch
from gensim.models import KeyedVectors
from torch import Tensor

from softdebias.api.conversions import PathName
from softdebias.attribute.direction import subspace_from
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import require_words
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.methods.training.penalty import projection_penalty
from softdebias.words.vocabulary import Rows, Vocabulary


def to_torch(vectors: KeyedVectors, *, freeze: bool = True) -> torch.nn.Embedding:
    """Copy the vectors into an `nn.Embedding`, whose row i belongs to `vectors.index_to_key[i]`.

    Args:
        vectors: gensim's KeyedVectors.
        freeze: whether the weight is kept out of training.
    """
    weight = torch.tensor(vectors.vectors[: len(vectors)])
    embedding: torch.nn.Embedding = torch.nn.Embedding.from_pretrained(weight, freeze=freeze)
    return embedding


class ProjectionPenalty(torch.nn.Module):
    """A loss term: the mean of |B w|^2 over the debiased rows w of an embedding's weight.

    B holds the bias directions. It is estimated afresh from the definitional pairs at each call,
    since a model evades a fixed direction. No gradient flows through that estimate.

    Args:
        vocabulary: the word of each row of the weight that it is called with.
        words: a word-set file. The default is English gender.
        k: how many directions B has. The default is one less than the classes.
    """

    debiased_rows: Tensor

    def __init__(
        self, vocabulary: Sequence[str], *, words: PathName | None = None, k: int | None = None
    ) -> None:
        super().__init__()
        wordset = load_wordset(None if words is None else str(words))
        known = list(vocabulary)
        self._words = require_words(wordset, Vocabulary(known), "vocabulary", "Add words")
        self._k = k
        if not self._words.debiased.any():
            raise InputError("vocabulary", "every word is exempt, so there is nothing to penalise.")
        rows = np.flatnonzero(self._words.debiased)
        self.register_buffer("debiased_rows", torch.from_numpy(rows), persistent=False)

    def forward(self, weight: Tensor) -> Tensor:
        """Return the penalty, a scalar, for a `weight` that has a row for each word."""
        if weight.ndim != 2 or len(weight) < len(self._words.vocabulary):
            problem = f"needs a row for each of the {len(self._words.vocabulary)} words"
            raise InputError("weight", f"{problem}, and has the shape {tuple(weight.shape)}.")

        def read(rows: Rows) -> Matrix:
            return weight.detach()[torch.from_numpy(rows)].cpu().double().numpy()

        k = self._words.require_k(self._k, weight.shape[1])
        basis = subspace_from(read, self._words).top(k)
        return projection_penalty(weight[self.debiased_rows], weight.new_tensor(basis))
