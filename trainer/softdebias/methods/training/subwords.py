"""Training a static model's own tokens, with its subword tokens."""

import hashlib
from dataclasses import replace

import numpy as np

from softdebias.attribute.wordset import WordSet
from softdebias.corpus.tokens import Corpus
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.token_model import TokenModel
from softdebias.geometry import Matrix, unit
from softdebias.words.vocabulary import Vocabulary


class SubwordTraining:
    """The tokens train at one length and get their own back, since lengths weight the mean."""

    def __init__(self, original: TokenModel, wordset: WordSet) -> None:
        original.require_no_head()
        self.original = original
        self.model = original.with_words(wordset.all_exempt)
        self._vocabulary, self._tokens = self.model.all_tokens()
        self._is_trained = np.isin(np.arange(len(self.model.rows)), self._tokens).tolist()
        self.fingerprint = hashlib.sha256(self.model.tokens.tokenizer.to_str().encode()).hexdigest()

    def __call__(self, lines: list[str]) -> list[list[str]]:
        """Each line's tokens as their numbers, which no later step can respell."""
        found = self.model.tokens.uncut(lines)
        return [[str(token) for token in ids if self._is_trained[token]] for ids in found]

    def with_keys(self, corpus: Corpus) -> Corpus:
        keys = dict(zip(map(str, self._tokens.tolist()), self._vocabulary.words, strict=True))
        return replace(corpus, vocabulary=Vocabulary([keys[n] for n in corpus.vocabulary.words]))

    def start(self) -> Embedding:
        return Embedding(self._vocabulary, unit(self.model.rows[self._tokens]))

    def trained(self, vocabulary: Vocabulary, vectors: Matrix) -> TokenModel:
        tokens = self._tokens[[self._vocabulary.rows[key] for key in vocabulary.words]]
        lengths = np.linalg.norm(self.model.rows[tokens], axis=1, keepdims=True)
        return self.model.with_rows(tokens, unit(vectors) * lengths)
