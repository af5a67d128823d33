"""Editing an embedding, with all tokens of its model."""

from dataclasses import replace

from softdebias.attribute.matching import MatchedWords, match_words
from softdebias.embedding.embedding import Embedding
from softdebias.methods.posthoc.edit import Edit


def edited(
    embedding: Embedding, edit: Edit, words: MatchedWords, keep_lengths: bool = True
) -> Embedding:
    """A model always keeps its lengths, which are its tokens' weights."""
    if not embedding.model:
        return replace(embedding, vectors=edit.apply(embedding.vectors, words, keep_lengths))
    # chair + ##woman shares its pieces with words to debias, so it needs a token of its own.
    model = embedding.model.with_words(words.wordset.all_exempt)
    vocabulary, tokens = model.all_tokens()
    rows = edit.apply(model.rows[tokens], match_words(words.wordset, vocabulary), keep_lengths=True)
    return embedding.with_model(model.with_rows(tokens, rows))
