"""A static model: a tokenizer, and a row for each of its tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from softdebias.embedding.encoding import Bags, Encoder, counted
from softdebias.errors import InputError
from softdebias.geometry import Matrix, unit
from softdebias.words.vocabulary import Rows, Vocabulary

if TYPE_CHECKING:  # model2vec takes a while to import
    from softdebias.embedding.model_tokens import ModelTokens


@dataclass(frozen=True, eq=False, kw_only=True)
class _TruncatingEncoder(Encoder):
    """An encoder that normalises all columns, and only then cuts some off."""

    cut_off: Matrix

    def pool(self, bags: Bags) -> Matrix:
        """Return the kept columns of each bag's unit vector, as [text, dim]."""
        means = [Encoder(self.splitter, rows).pool(bags) for rows in (self.rows, self.cut_off)]
        return np.ascontiguousarray(unit(np.hstack(means))[:, : self.rows.shape[1]])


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
    head: str | None = None  # the file of a classifier fitted on these rows
    cut_off: Matrix | None = None  # [token, column]: the columns beyond `truncate_dim`

    @property
    def encoder(self) -> Encoder:
        """The encoder that turns texts into vectors as this model does."""
        if self.normalizes and self.cut_off is not None:
            return _TruncatingEncoder(self.tokens, self.rows, True, cut_off=self.cut_off)
        return Encoder(self.tokens, self.rows, self.normalizes)

    @property
    def whole_table(self) -> Matrix:
        """The rows as they are stored, with any columns that `encode` cuts off."""
        return self.rows if self.cut_off is None else np.hstack([self.rows, self.cut_off])

    def truncated(self, dim: int) -> TokenModel:
        """Return the model that keeps only the first `dim` columns of a text's vector."""
        rows, cut_off = map(np.ascontiguousarray, np.hsplit(self.whole_table, [dim]))
        return replace(self, rows=rows, cut_off=cut_off if cut_off.size else None)

    def require_no_head(self) -> None:
        """Refuse a model with a classifier head, which would not fit the rows after a change."""
        if self.head:
            raise InputError(
                self.name,
                f"it has a classifier head ({self.head}), which fits only the vectors as they are. "
                "Use a copy of the folder without that file, and train the classifier again.",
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
        whole = replace(self, rows=self.whole_table, cut_off=None)
        rows = np.concatenate([whole.rows, whole.vectors_of(new)])
        return replace(whole, tokens=tokens, rows=rows).truncated(self.rows.shape[1])

    def with_rows(self, tokens: Rows, rows: Matrix) -> TokenModel:
        """Return a copy of the model in which these tokens have these rows.

        Columns that were cut off are dropped. They keep their bias, which would reach a text's
        vector through its length, or through a larger `truncate_dim`.
        """
        changed = self.rows.copy()
        changed[tokens] = rows
        return replace(self, rows=changed, cut_off=None)
