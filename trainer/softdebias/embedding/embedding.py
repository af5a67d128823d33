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
    """A vocabulary with its vectors, and what is needed to encode a text with them."""

    vocabulary: Vocabulary
    vectors: Matrix
    model: TokenModel | None = None  # the model that these words come from, if any
    trained_by: Tokenizer = field(default_factory=Tokenizer)  # for vectors without a model
    counts: Matrix | None = None  # each word's count, if the source has them

    @property
    def splitter(self) -> Splitter:
        """The splitter that turns texts into counts of rows."""
        return self.model.tokens if self.model else WordSplitter(self.vocabulary, self.trained_by)

    @property
    def encoder(self) -> Encoder:
        """The encoder that turns texts into vectors."""
        if self.model:
            return self.model.encoder
        return Encoder(self.splitter, self.vectors[: len(self.vocabulary)])

    def select(self, rows: Rows) -> "Embedding":
        """Return an embedding of only these rows, in this order."""
        words = [self.vocabulary.words[row] for row in rows]
        counts = None if self.counts is None else self.counts[rows]
        return replace(
            self, vocabulary=Vocabulary(words), vectors=self.vectors[rows], counts=counts
        )

    def for_scoring(
        self, listed: Iterable[str], name: str, fate: str = "are left out"
    ) -> "Embedding":
        """Return the rows that scores and edits take, with the most frequent words first.

        A model also gives the `listed` words that it splits into subword tokens. Zero rows are left
        out, as in `without_zero_rows`.
        """
        known = self.with_words(listed).without_zero_rows(name, fate)
        order = known.order_by_counts()
        return known if order is None else known.select(order)

    def order_by_counts(self) -> Rows | None:
        """Return the rows by falling count, or None if they are so sorted or counts cannot tell."""
        if self.counts is None or not np.ptp(self.counts) or (np.diff(self.counts) < 0).all():
            return None
        counts = self.counts.tolist()
        words = self.vocabulary.words
        # Ties go by spelling, as in training. Words that were never counted keep their order.
        rows = range(len(words))
        order = sorted(rows, key=lambda row: (-counts[row], words[row] if counts[row] else ""))
        return None if order == list(rows) else np.array(order)

    def with_words(self, listed: Iterable[str]) -> "Embedding":
        """Return a copy with rows for the listed words that a model splits into subword tokens."""
        if not self.model:
            return self
        lacking = {fold(word): word for word in listed if self.vocabulary.find(word) is None}
        new = list(self.model.tokens.made_of_subwords(lacking.values()))
        vocabulary = Vocabulary([*self.vocabulary.words, *new])
        vectors = np.concatenate([self.vectors, self.model.vectors_of(new)])
        return replace(self, vocabulary=vocabulary, vectors=vectors)

    def with_model(self, model: TokenModel) -> "Embedding":
        """Return the same words, with their vectors from another model."""
        return replace(self, vectors=model.vectors_of(self.vocabulary.words), model=model)

    def without_zero_rows(self, name: str, fate: str = "are left out") -> "Embedding":
        """Leave out zero vectors, which have no direction and so no defined metric.

        The warning names the source as `name`, and ends with `fate`.
        """
        nonzero = self.vectors.any(axis=1)
        if nonzero.all():
            return self
        example = self.vocabulary.words[int(nonzero.argmin())]
        warn(f"{name}: {(~nonzero).sum()} zero vectors, such as {example!r}, {fate}.")
        return self.select(np.flatnonzero(nonzero))


def fingerprint(embedding: Embedding) -> str:
    """Return a SHA-256 hash of the words and their vectors."""
    digest = hashlib.sha256("\n".join(embedding.vocabulary.words).encode())
    digest.update(np.ascontiguousarray(embedding.vectors).data)
    return digest.hexdigest()


def words_of(model: TokenModel, limit: int | None = None) -> Embedding:
    """Return an embedding of the model's whole words, or of the first `limit` of them."""
    words = list(model.tokens.words)[:limit]
    return Embedding(Vocabulary(words), model.vectors_of(words), model)
