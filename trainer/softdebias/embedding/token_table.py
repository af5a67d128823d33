"""The token table of a static model or a transformer."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from softdebias.geometry import Matrix

STATIC_TABLES = ("embeddings", "embedding.weight")

Fetch = Callable[[str], Path | None]  # one of the model's files, if it has that


@dataclass(frozen=True)
class TokenTable:
    name: str
    fetch: Fetch
    folder: str  # of its tokenizer and weights, within the model
    tensor: str
    rows: Matrix  # by token, with model2vec's `mapping` and `weights` folded in
    texts: list[str]  # each token's, without a mark of the word's start
    whole: list[int]  # the tokens that are whole words

    @property
    def is_static(self) -> bool:
        return self.tensor in STATIC_TABLES
