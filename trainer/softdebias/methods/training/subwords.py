"""Training the token vectors of a static embedding model, including its subword tokens."""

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
    """An adapter that lets skip-gram train a model's tokens as if they were words.

    The tokens start at one length and get their own lengths back afterwards, since those weight the
    mean that embeds a text.
    """

    def __init__(self, original: TokenModel, wordset: WordSet) -> None:
        original.require_no_head()
        self.original = original
        self.model = original.with_words(wordset.all_exempt)
        self._vocabulary, self._tokens = self.model.all_tokens()
        self._is_trained = np.isin(np.arange(len(self.model.rows)), self._tokens).tolist()
        self.fingerprint = hashlib.sha256(self.model.tokens.tokenizer.to_str().encode()).hexdigest()

    def __call__(self, lines: list[str]) -> list[list[str]]:
        """Tokenize each line into token ids as strings, which no later step can respell."""
        found = self.model.tokens.uncut(lines)
        return [[str(token) for token in ids if self._is_trained[token]] for ids in found]

    def with_keys(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with each token id in its vocabulary replaced by that token's key."""
        keys = dict(zip(map(str, self._tokens.tolist()), self._vocabulary.words, strict=True))
        return replace(corpus, vocabulary=Vocabulary([keys[n] for n in corpus.vocabulary.words]))

    def start(self) -> Embedding:
        """Return the tokens' vectors at unit length, for training to start from."""
        return Embedding(self._vocabulary, unit(self.model.rows[self._tokens]))

    def trained(self, vocabulary: Vocabulary, vectors: Matrix) -> TokenModel:
        """Return the model with the trained `vectors`, each scaled to its token's old length."""
        tokens = self._tokens[[self._vocabulary.rows[key] for key in vocabulary.words]]
        lengths = np.linalg.norm(self.model.rows[tokens], axis=1, keepdims=True)
        return self.model.with_rows(tokens, unit(vectors) * lengths)
