"""`debias`: one post-hoc method on finished vectors."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from softdebias.attribute.loading import chosen_wordset
from softdebias.attribute.matching import require_words
from softdebias.commands.convert import Output
from softdebias.config import Config
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.methods.posthoc.applying import edited
from softdebias.methods.posthoc.table import METHODS, fit_method
from softdebias.metrics.direct import direct_bias
from softdebias.metrics.firmness import require_direction
from softdebias.metrics.space import Space
from softdebias.notices import collected_warnings, tell, warn
from softdebias.report.terminal import tell_coverage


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
    known = embedding.with_words(wordset.all_words).without_zero_rows(source.name, "stay zero")
    words = require_words(wordset, known.vocabulary, source.name)
    tell_coverage(words.coverage)
    with collected_warnings():  # so that each is given once
        before = Space(known.vectors, words)
        require_direction(source.name, before)
        edit = fit_method(method, known.vectors, words, k, names)
    bias_before = direct_bias(before, before.basis).value
    del before
    debiased = edited(known, edit, words, keep_lengths)
    if reason := METHODS[method].if_direct_bias_rises:
        after = Space(debiased.vectors, words)
        bias = direct_bias(after, after.basis).value
        if bias_before is not None and bias is not None and bias > bias_before:
            warn(f"Direct bias rose from {bias_before:.3f} to {bias:.3f}. {reason}")
    if not (keep_lengths or embedding.model):
        tell("The vectors now have about unit length, which reweights any mean of them.")
    tell("Fit again whatever was fitted on the old vectors, such as a classifier or an index.")
    result = _with_the_rows_of(embedding, debiased)
    if output:
        output.write(result)
    return result


def _with_the_rows_of(original: Embedding, debiased: Embedding) -> Embedding:
    """Zero rows come back, and words that were made of pieces go."""
    if original.model and debiased.model:
        if added := debiased.model.tokens.size - original.model.tokens.size:
            tell(f"{added} words that keep the attribute were made of pieces, and now have tokens.")
        return original.with_model(debiased.model)
    if debiased.vocabulary is original.vocabulary:
        return debiased
    vectors = np.zeros_like(original.vectors)
    vectors[original.vectors.any(axis=1)] = debiased.vectors
    return replace(original, vectors=vectors)
