"""A static model: a tokenizer, and a row for each of its tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from softdebias.embedding.encoding import Encoder, counted
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.words.vocabulary import Rows, Vocabulary

if TYPE_CHECKING:  # model2vec takes a while to import
    from softdebias.embedding.model_tokens import ModelTokens


@dataclass(frozen=True, eq=False)
class TokenModel:
    """A model that encodes a text as the mean of its tokens' rows."""

    name: str
    tokens: ModelTokens
    rows: Matrix  # [token, dim], with model2vec's `mapping` and `weights` folded in
    normalizes: bool = False
    config: dict[str, Any] = field(default_factory=dict)  # model2vec's config.json
    folder: Path | None = None  # where its other files are
    weights: Path | None = None
    head: str | None = None  # the file or config key of a classifier fitted on these rows

    @property
    def encoder(self) -> Encoder:
        """The encoder that turns texts into vectors as this model does."""
        return Encoder(self.tokens, self.rows, self.normalizes)

    def require_no_head(self) -> None:
        """Refuse a model with a classifier head, which would not fit the rows after a change."""
        if self.head:
            raise InputError(
                self.name,
                f"it has a classifier head ({self.head}), which fits only the vectors as they are. "
                "Save the model without it, and train the classifier again afterwards.",
            )

    def all_tokens(self) -> tuple[Vocabulary, Rows]:
        """Return the keys and ids of the whole words, and then of the subword tokens.

        A token whose row is zero is left out.
        """
        is_used = np.asarray(self.rows.any(axis=1))
        keyed = {k: n for k, n in (self.tokens.words | self.tokens.subwords).items() if is_used[n]}
        return Vocabulary(list(keyed)), np.array(list(keyed.values()), np.intp)

    def vectors_of(self, words: Sequence[str]) -> Matrix:
        """Return the words' vectors.

        A word that splits into subword tokens gets their sum, which is what it adds to a text.
        """
        whole = self.tokens.words
        others = [word for word in words if word not in whole]
        if not others:
            return self.rows[[whole[word] for word in words]]
        subwords = dict(zip(others, self.tokens.after_a_space(others), strict=True))
        lists = ([whole[word]] if word in whole else subwords[word] for word in words)
        vectors: Matrix = counted(lists, len(self.rows)) @ self.rows
        return vectors

    def with_words(self, words: tuple[str, ...]) -> TokenModel:
        """Return a model in which each of these words has a token of its own.

        A word can then be changed without changing others that share its subword tokens.
        """
        tokens = self.tokens.with_words(words)
        new = [str(tokens.tokenizer.id_to_token(n)) for n in range(self.tokens.size, tokens.size)]
        return replace(self, tokens=tokens, rows=np.concatenate([self.rows, self.vectors_of(new)]))

    def with_rows(self, tokens: Rows, rows: Matrix) -> TokenModel:
        """Return a copy of the model in which these tokens have these rows."""
        changed = self.rows.copy()
        changed[tokens] = rows
        return replace(self, rows=changed)
