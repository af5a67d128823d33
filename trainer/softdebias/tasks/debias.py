"""`debias`: one post-hoc method on finished vectors."""

import numpy as np

from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.evaluation.direct import direct_bias
from softdebias.evaluation.firmness import require_direction
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import unit
from softdebias.notices import log, tell, warn
from softdebias.posthoc import METHODS
from softdebias.posthoc.edit import fit_method
from softdebias.reporting.terminal import format_coverage
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.wordsets.loading import chosen_wordset
from softdebias.wordsets.matching import require_words


def debias(
    source: VectorSource,
    method: str,
    k: int | None,
    config: Config,
    names: bool,
    keep_lengths: bool,
) -> Embedding:
    if method not in METHODS:
        raise InputError("--method", f"{method!r} is not one of {', '.join(METHODS)}.")
    if k is not None and not (isinstance(k, int | np.integer) and k >= 1):
        raise InputError("--k", f"must be a whole number of 1 or more, not {k!r}.")
    wordset = chosen_wordset(config)
    if names and not (METHODS[method].takes_names and wordset.names):
        raise InputError("--names", "this needs a hard method, and a word set with `names`.")
    embedding = source.load()
    nonzero = embedding.without_zero_rows(source.name, "stay zero")
    words = require_words(wordset, nonzero.vocabulary, source.name)
    log.info(format_coverage(words.coverage))
    require_direction(source.name, before := Space(nonzero.vectors, words))
    vectors = fit_method(method, nonzero.vectors, words, k, names).apply(nonzero.vectors, words)
    if reason := METHODS[method].if_direct_bias_rises:
        old, new = (direct_bias(s, s.basis).value for s in (before, Space(vectors, words)))
        if old is not None and new is not None and new > old:
            warn(f"Direct bias rose from {old:.3f} to {new:.3f}. {reason}")
    del before
    if keep_lengths:
        lengths = np.hypot.reduce(nonzero.vectors, axis=1, keepdims=True)
        vectors = unit(vectors) * lengths
    else:
        tell("The vectors now have about unit length, which reweights any mean of them.")
        tell("--keep-lengths gives each word its old length back.")
    if nonzero is not embedding:
        vectors, debiased = np.zeros_like(embedding.vectors), vectors
        vectors[embedding.vectors.any(axis=1)] = debiased
    return Embedding(embedding.vocabulary, vectors)
