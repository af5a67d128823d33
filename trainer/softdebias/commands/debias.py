"""`debias`: one post-hoc method on finished vectors."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from softdebias.attribute.loading import chosen_wordset
from softdebias.attribute.matching import match_words, require_words
from softdebias.attribute.wordset import WordSet
from softdebias.commands.convert import Output
from softdebias.config import Config
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.embedding.token_table import TokenTable
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.posthoc.table import METHODS, fit_method
from softdebias.metrics.direct import direct_bias
from softdebias.metrics.firmness import require_direction
from softdebias.metrics.space import Space
from softdebias.notices import collected_warnings, tell, warn
from softdebias.report.terminal import tell_coverage
from softdebias.words.vocabulary import Vocabulary


def debias(
    source: VectorSource,
    method: str,
    k: int | None,
    config: Config,
    names: bool,
    keep_lengths: bool,
    out: Path | None = None,
) -> Embedding:
    if method not in METHODS:
        raise InputError("--method", f"{method!r} is not one of {', '.join(METHODS)}.")
    if k is not None and not (isinstance(k, int | np.integer) and k >= 1):
        raise InputError("--k", f"must be a whole number of 1 or more, not {k!r}.")
    if config.format and not out:
        raise InputError("format", "this does nothing without `out`. Add that.")
    wordset = chosen_wordset(config)
    output = out and Output(out, source, config)
    if names and not (METHODS[method].fit_with_names and wordset.names):
        raise InputError("--names", "this needs a hard method, and a word set with `names`.")
    embedding = source.load(exact=True)
    if output:
        output.check(embedding)
    nonzero = embedding.without_zero_rows(source.name, "stay zero")
    words = require_words(wordset, nonzero.vocabulary, source.name)
    tell_coverage(words.coverage)
    with collected_warnings():  # so that each is given once
        require_direction(source.name, before := Space(nonzero.vectors, words))
        edit = fit_method(method, nonzero.vectors, words, k, names)
    model = embedding.model if output and output.is_folder else None
    keep_lengths |= embedding.model is not None  # a static model's lengths are its tokens' weights
    vectors = edit.apply(nonzero.vectors, words, keep_lengths)
    if reason := METHODS[method].if_direct_bias_rises:
        old, new = (direct_bias(s, s.basis).value for s in (before, Space(vectors, words)))
        if old is not None and new is not None and new > old:
            warn(f"Direct bias rose from {old:.3f} to {new:.3f}. {reason}")
    del before
    if not keep_lengths:
        tell("The vectors now have about unit length, which reweights any mean of them.")
    tell("Fit again whatever was fitted on the old vectors, such as a classifier or an index.")
    if nonzero is not embedding:
        with_zero_rows = np.zeros_like(embedding.vectors)
        with_zero_rows[embedding.vectors.any(axis=1)] = vectors
        vectors = with_zero_rows
    edited = replace(embedding, vectors=vectors)
    if output:
        output.write(edited, _token_rows(model, edited, edit, wordset) if model else None)
    return edited


def _token_rows(model: TokenTable, edited: Embedding, edit: Edit, wordset: WordSet) -> Matrix:
    """A piece is edited as a word of its spelling is, such as GPT-2's "She" at a text's start."""
    rows = model.rows.copy()
    whole = set(model.whole)
    pieces = [int(token) for token in np.flatnonzero(rows.any(axis=1)) if token not in whole]
    if pieces:
        words = match_words(wordset, Vocabulary([model.texts[token] for token in pieces]))
        rows[pieces] = edit.apply(rows[pieces], words, keep_lengths=True)
    for token in whole:
        rows[token] = edited.vectors[edited.vocabulary.rows[model.texts[token]]]
    return rows
