"""Word vectors in memory, with their way from a text to a vector."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from softdebias.embedding.encoding import Encoder, Splitter, WordSplitter
from softdebias.embedding.token_model import TokenModel
from softdebias.geometry import Matrix
from softdebias.notices import warn
from softdebias.words.tokenizer import Tokenizer
from softdebias.words.vocabulary import Rows, Vocabulary, fold


@dataclass(frozen=True)
class Embedding:
    vocabulary: Vocabulary
    vectors: Matrix
    model: TokenModel | None = None  # whose words these are
    trained_by: Tokenizer = field(default_factory=Tokenizer)  # for vectors without a model

    @property
    def splitter(self) -> Splitter:
        return self.model.tokens if self.model else WordSplitter(self.vocabulary, self.trained_by)

    @property
    def encoder(self) -> Encoder:
        if self.model:
            return self.model.encoder
        return Encoder(self.splitter, self.vectors[: len(self.vocabulary)])

    def select(self, rows: Rows) -> "Embedding":
        words = [self.vocabulary.words[row] for row in rows]
        return replace(self, vocabulary=Vocabulary(words), vectors=self.vectors[rows])

    def with_words(self, listed: Iterable[str]) -> "Embedding":
        """With further rows for the listed words that a model makes of pieces."""
        if not self.model:
            return self
        lacking = {fold(word): word for word in listed if self.vocabulary.find(word) is None}
        new = list(self.model.tokens.made_of_pieces(lacking.values()))
        vocabulary = Vocabulary([*self.vocabulary.words, *new])
        vectors = np.concatenate([self.vectors, self.model.vectors_of(new)])
        return replace(self, vocabulary=vocabulary, vectors=vectors)

    def with_model(self, model: TokenModel) -> "Embedding":
        """The same words, as another model has them."""
        return replace(self, vectors=model.vectors_of(self.vocabulary.words), model=model)

    def without_zero_rows(self, name: str, fate: str = "are left out") -> "Embedding":
        """A zero vector has no direction, so no metric is defined on it."""
        nonzero = self.vectors.any(axis=1)
        if nonzero.all():
            return self
        example = self.vocabulary.words[int(nonzero.argmin())]
        warn(f"{name}: {(~nonzero).sum()} zero vectors, such as {example!r}, {fate}.")
        return self.select(np.flatnonzero(nonzero))


def fingerprint(embedding: Embedding) -> str:
    digest = hashlib.sha256("\n".join(embedding.vocabulary.words).encode())
    digest.update(np.ascontiguousarray(embedding.vectors).data)
    return digest.hexdigest()


def words_of(model: TokenModel, limit: int | None = None) -> Embedding:
    """The model's whole words."""
    words = list(model.tokens.words)[:limit]
    return Embedding(Vocabulary(words), model.vectors_of(words), model)
