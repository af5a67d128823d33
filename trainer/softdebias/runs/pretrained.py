"""Joining the vectors of --init with a corpus."""

import hashlib
from dataclasses import replace

import numpy as np

from softdebias.config import Config
from softdebias.config.options import OPTIONS
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.notices import tell, warn
from softdebias.training.loop import Start
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.words.vocabulary import Vocabulary

# The learning rate suits vectors of about this length, so others are trained at that scale.
USUAL_LENGTH = 4
MIN_SHARE_KNOWN = 0.5


def load_pretrained(name: str, config: Config) -> Embedding:
    embedding = VectorSource(name, encoding=config.encoding).load_nonzero()
    dim = embedding.vectors.shape[1]
    varied = {*config.vary.get("dim", ()), *(one["dim"] for one in config.also if "dim" in one)}
    if varied - {dim} or config.dim not in (dim, Config().dim):
        raise InputError("--dim", f"{name} sets the dimension, to {dim}. Leave this option out.")
    tell(f"Training takes the dimension of {name}: {dim}.")
    if dim > (most := getattr(OPTIONS["dim"].kind, "le", 0)):
        raise InputError(name, f"training takes {most:,} dimensions at most. Use smaller vectors.")
    return embedding


def fingerprint(embedding: Embedding) -> str:
    digest = hashlib.sha256("\n".join(embedding.vocabulary.words).encode())
    digest.update(np.ascontiguousarray(embedding.vectors).data)
    return digest.hexdigest()


def joined(corpus: Corpus, pretrained: Embedding, name: str) -> tuple[Corpus, Start]:
    """The corpus's words come first, and then those that it lacks, with a count of 0."""
    own, theirs = corpus.vocabulary, pretrained.vocabulary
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
    length = np.median(np.hypot.reduce(vectors[:100_000].astype(np.float64), axis=1))
    scale = 2.0 ** round(np.log2(USUAL_LENGTH / length))  # a power of two, to be undone exactly
    counts = np.pad(corpus.counts, (0, len(lacking)))
    return replace(corpus, vocabulary=vocabulary, counts=counts), Start(rows, vectors, scale)
