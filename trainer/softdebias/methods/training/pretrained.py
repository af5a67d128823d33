"""Joining the vectors of --init with a corpus."""

from collections.abc import Set
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from softdebias.config.options import OPTIONS
from softdebias.corpus.tokens import Corpus
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.notices import tell, warn
from softdebias.skipgram.loop import Start
from softdebias.skipgram.sampling import keep_probabilities
from softdebias.words.vocabulary import Vocabulary

# The learning rate suits tokens whose vectors have about this length, so others are scaled to it.
USUAL_LENGTH = 4
MIN_SHARE_KNOWN = 0.5
_ROWS_MEASURED = 100_000


def load_pretrained(source: VectorSource, asked_dims: Set[int]) -> Embedding:
    """Read the vectors of --init, and refuse them if the user asked for another dimension."""
    name = source.name
    embedding = source.load().without_zero_rows(name)
    dim = embedding.vectors.shape[1]
    if asked_dims - {dim}:
        raise InputError("--dim", f"{name} sets the dimension, to {dim}. Leave this option out.")
    if dim > (most := getattr(OPTIONS["dim"].kind, "le", 0)):
        raise InputError(name, f"training takes {most:,} dimensions at most. Use smaller vectors.")
    return embedding


def joined(corpus: Corpus, pretrained: Embedding, name: str) -> tuple[Corpus, Start]:
    """Add the pretrained words to the corpus's vocabulary, and return their starting vectors too.

    The corpus's words come first, and then those that it lacks, with a count of 0.
    """
    own = corpus.vocabulary
    theirs = pretrained.vocabulary
    here, there = own.shared_rows(theirs)
    lacking = [row for row, word in enumerate(theirs.words) if word not in own.rows]
    vocabulary = Vocabulary([*own.words, *(theirs.words[row] for row in lacking)])
    rows = np.concatenate([here, np.arange(len(own), len(vocabulary))])
    vectors = pretrained.vectors[np.concatenate([there, np.array(lacking, np.intp)])]
    share = corpus.counts[here].sum() / corpus.counts.sum()
    tell(
        f"{name} has {len(here):,} of the corpus's {len(own):,} words, which is {share:.0%} of its "
        f"tokens, and {len(lacking):,} others."
    )
    if share < MIN_SHARE_KNOWN:
        warn(f"{name} knows only {share:.0%} of the corpus's tokens. Check its language and case.")
    counts = np.pad(corpus.counts, (0, len(lacking)))
    scale = _scale(vectors, counts[rows])
    return replace(corpus, vocabulary=vocabulary, counts=counts), Start(rows, vectors, scale)


def _scale(vectors: Matrix, counts: NDArray[np.int64]) -> float:
    """Return the power of two that brings the vectors closest to `USUAL_LENGTH`.

    Each word is weighted by its trained tokens, since frequent words' vectors may be far the
    longest.
    """
    counts = counts[:_ROWS_MEASURED] + 1
    tokens = counts * keep_probabilities(counts, OPTIONS["subsample"].field.default)
    length = np.sqrt(np.average(_lengths(vectors) ** 2, weights=tokens))
    return _power_of_two(USUAL_LENGTH / length)


def _lengths(vectors: Matrix) -> Matrix:
    lengths: Matrix = np.hypot.reduce(vectors[:_ROWS_MEASURED].astype(np.float64), axis=1)
    return lengths


def _power_of_two(near: float) -> float:
    """Round `near` to a power of two, so that scaling by it can be undone exactly."""
    return float(2.0 ** round(np.log2(near)))
