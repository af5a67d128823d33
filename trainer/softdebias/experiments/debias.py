"""`debias` and `widen`: post-hoc work on finished vectors."""

from pathlib import Path

import numpy as np

from softdebias.errors import InputError
from softdebias.evaluation.space import Space
from softdebias.experiments.inputs import (
    VectorSource,
    direction_warnings,
    load_words,
    log,
    names_warnings,
    require_k,
    require_words,
)
from softdebias.geometry.subspace import Matrix
from softdebias.posthoc.double_hard import double_hard_debias
from softdebias.posthoc.hard import hard_debias
from softdebias.posthoc.inlp import DEFAULT_ROUNDS, inlp
from softdebias.posthoc.leace import leace
from softdebias.posthoc.pca import remove_components
from softdebias.posthoc.widening import likely_specific_words
from softdebias.reporting.terminal import format_coverage
from softdebias.vectors.embedding import Embedding
from softdebias.wordsets.loading import widened_toml
from softdebias.wordsets.matching import MatchedWords

MIN_FITTING_WORDS = 30


def debias(
    source: VectorSource, method: str, k: int | None, words_path: Path | None, names: bool
) -> Embedding:
    wordset = load_words(words_path)
    if names and (method not in ("hard", "double-hard") or not wordset.names):
        raise InputError("--names", "this needs a hard method, and a word set with `names`.")
    embedding = source.load()
    nonzero = embedding.without_zero_rows()
    words = require_words(wordset, nonzero.vocabulary, source.name, "Use more of the vectors")
    log.info(format_coverage(words.coverage))
    warnings = direction_warnings(source.name, Space(nonzero.vectors, words))
    if names:
        warnings += names_warnings(words)
    for warning in warnings:
        log.warning(warning)
    if method not in ("pca", "hard") and words.debiased.sum() < MIN_FITTING_WORDS:
        problem = f"{method} learns from the neutral words, and needs {MIN_FITTING_WORDS} of them"
        raise InputError(source.name, f"{problem}. Use more of the vectors, or --method hard.")
    vectors = apply_method(nonzero.vectors, words, method, k, names)
    if nonzero is not embedding:
        log.warning("%s: zero vectors stay zero.", source.name)
        vectors, debiased = np.zeros_like(embedding.vectors), vectors
        vectors[embedding.vectors.any(axis=1)] = debiased
    return Embedding(embedding.vocabulary, vectors)


def apply_method(
    vectors: Matrix, words: MatchedWords, method: str, k: int | None = None, names: bool = False
) -> Matrix:
    dim = vectors.shape[1]
    if method == "inlp":
        rounds = k or max(1, min(DEFAULT_ROUNDS, dim // (4 * words.rank)))
        if rounds * words.rank >= dim:
            raise InputError("--k", f"{rounds} rounds leave nothing of {dim} dimensions. Lower it.")
        return inlp(vectors, words, rounds)
    k = require_k(k, words, dim)
    match method:
        case "pca":
            return remove_components(vectors, words, k)
        case "hard":
            return hard_debias(vectors, words, k, names)
        case "double-hard":
            return double_hard_debias(vectors, words, k, names)
        case "leace":
            return leace(vectors, words, k)
    raise InputError("--method", f"{method!r} is not pca, hard, leace, inlp or double-hard.")


def widen(source: VectorSource, words_path: Path | None, count: int) -> tuple[str, list[str]]:
    """The text of a word-set file with more exempt words, and those words."""
    wordset = load_words(words_path)
    embedding = source.load().without_zero_rows()
    words = require_words(wordset, embedding.vocabulary, source.name, "Use more of the vectors")
    suggested = likely_specific_words(embedding.vectors, words, count)
    return widened_toml(wordset, suggested), list(suggested)
