"""Vectors and their baseline, each with all of its own words."""

import numpy as np

from softdebias.evaluation.firmness import warn_of_a_weak_direction
from softdebias.evaluation.space import Space
from softdebias.notices import warn
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.words.vocabulary import Vocabulary
from softdebias.wordsets.matching import require_words
from softdebias.wordsets.wordset import WordSet


def load_spaces(
    source: VectorSource, before: VectorSource | None, wordset: WordSet
) -> tuple[Space, Space | None]:
    def space_of(embedding: Embedding, name: str) -> Space:
        return Space(embedding.vectors, require_words(wordset, embedding.vocabulary, name))

    embedding = source.load_nonzero()
    baseline = space_of(before.load_nonzero(), before.name) if before else None
    if baseline and embedding.vocabulary.words == baseline.words.vocabulary.words:
        space = Space(embedding.vectors, baseline.words)
    else:
        if baseline and embedding.vocabulary.is_unranked:
            embedding = _in_the_order_of(baseline.words.vocabulary, embedding)
        space = space_of(embedding, source.name)
    warn_of_a_weak_direction((before or source).name, baseline or space)
    return space, baseline


def on_shared_words(space: Space, baseline: Space) -> tuple[Space, Space]:
    """For the scores that compare the two."""
    if space.words is baseline.words:
        return space, baseline
    ours = space.words.vocabulary
    theirs = baseline.words.vocabulary
    here, there = ours.shared_rows(theirs)
    if not len(here) == len(ours) == len(theirs):
        warn(
            f"Displacement, stability and residual bias are taken on the {len(here):,} words that "
            f"they share, of {len(ours):,} and {len(theirs):,}."
        )
    shared = Vocabulary([ours.words[row] for row in here])
    words = require_words(space.words.wordset, shared, "the shared words", must_fit=False)
    return space.part(here, words), baseline.part(there, words)


def _in_the_order_of(ranked: Vocabulary, embedding: Embedding) -> Embedding:
    """The words that `ranked` lacks come last."""
    here, there = embedding.vocabulary.shared_rows(ranked)
    places = np.full(len(embedding.vocabulary), len(ranked))
    places[here] = there
    return embedding.select(places.argsort(kind="stable"))
