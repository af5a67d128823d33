"""Applying post-hoc edits to an embedding, and to all tokens of its model if it has one."""

from dataclasses import replace

import numpy as np

from softdebias.attribute.matching import MatchedWords, match_words
from softdebias.embedding.embedding import Embedding
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.posthoc.table import all_methods, fit_method
from softdebias.notices import tell
from softdebias.variant_names import Chain


def edited(
    embedding: Embedding, edit: Edit, words: MatchedWords, keep_lengths: bool = True
) -> Embedding:
    """Return a copy of `embedding` with `edit` applied.

    A token model keeps its rows' lengths whatever `keep_lengths` says, since they are its tokens'
    weights.
    """
    if not embedding.model:
        return replace(embedding, vectors=edit.apply(embedding.vectors, words, keep_lengths))
    # An exempt word such as chair + ##woman shares its subwords with words to debias, so it needs
    # a token of its own.
    model = embedding.model.with_words(words.wordset.all_exempt)
    vocabulary, tokens = model.all_tokens()
    rows = edit.apply(model.rows[tokens], match_words(words.wordset, vocabulary), keep_lengths=True)
    return embedding.with_model(model.with_rows(tokens, rows))


def edited_by_chain(
    embedding: Embedding, chain: Chain, words: MatchedWords, runs_k: int | None
) -> tuple[Embedding, int | None]:
    """Fit and apply each step in turn. Return the result, and the k of the last step."""
    k = None
    for step in chain:
        k = step.k or (runs_k if all_methods()[step.method].k_counts_directions else None)
        edit = fit_method(step.method, embedding.vectors, words, k, step.names)
        embedding = edited(embedding, edit, words)
    return embedding, k


def with_the_rows_of(original: Embedding, debiased: Embedding) -> Embedding:
    """Return `debiased` with the rows and order of `original`.

    The zero rows of `original` come back, and words that were composed of subwords are left out.
    """
    if original.model and debiased.model:
        if added := debiased.model.tokens.size - original.model.tokens.size:
            tell(f"{added} exempt words were made of subwords, and now have tokens of their own.")
        return original.with_model(debiased.model)
    if debiased.vocabulary is original.vocabulary:
        return debiased
    vectors = np.zeros_like(original.vectors)
    vectors[[original.vocabulary.rows[word] for word in debiased.vocabulary.words]] = (
        debiased.vectors
    )
    return replace(original, vectors=vectors)
