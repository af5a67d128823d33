"""`debias`: one post-hoc method on finished vectors."""

from pathlib import Path

import numpy as np

from softdebias.errors import InputError
from softdebias.evaluation.firmness import warn_of_a_weak_direction
from softdebias.evaluation.space import Space
from softdebias.notices import log
from softdebias.posthoc import METHODS
from softdebias.posthoc.edit import fit_method
from softdebias.reporting.terminal import format_coverage
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.wordsets.loading import load_wordset
from softdebias.wordsets.matching import require_words

MIN_FITTING_WORDS = 30


def debias(
    source: VectorSource, method: str, k: int | None, words_path: Path | None, names: bool
) -> Embedding:
    if method not in METHODS:
        raise InputError("--method", f"{method!r} is not one of {', '.join(METHODS)}.")
    wordset = load_wordset(words_path)
    if names and not (METHODS[method].takes_names and wordset.names):
        raise InputError("--names", "this needs a hard method, and a word set with `names`.")
    embedding = source.load()
    nonzero = embedding.without_zero_rows(source.name, "stay zero")
    words = require_words(wordset, nonzero.vocabulary, source.name)
    log.info(format_coverage(words.coverage))
    warn_of_a_weak_direction(source.name, Space(nonzero.vectors, words))
    if METHODS[method].learns and words.debiased.sum() < MIN_FITTING_WORDS:
        problem = f"{method} learns from the words to debias, and needs {MIN_FITTING_WORDS} of them"
        raise InputError(source.name, f"{problem}. Use more of the vectors, or --method hard.")
    vectors = fit_method(method, nonzero.vectors, words, k, names).apply(nonzero.vectors, words)
    if nonzero is not embedding:
        vectors, debiased = np.zeros_like(embedding.vectors), vectors
        vectors[embedding.vectors.any(axis=1)] = debiased
    return Embedding(embedding.vocabulary, vectors)
