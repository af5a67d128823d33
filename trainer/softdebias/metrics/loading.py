"""Loading vectors and their baseline for scoring, each with all of its own words."""

from collections.abc import Sequence

import numpy as np

from softdebias.attribute.matching import require_words
from softdebias.attribute.wordset import WordSet
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.metrics.firmness import warn_of_a_weak_direction
from softdebias.metrics.space import Space
from softdebias.words.vocabulary import Vocabulary


def load_spaces(
    source: VectorSource, before: VectorSource | None, wordset: WordSet, asked: Sequence[str] = ()
) -> tuple[Space, Space | None]:
    """Load the spaces of `source` and of its baseline `before`, if there is one.

    `asked` names words to look up besides the word set's. Warn if the bias direction is weak.
    """

    def space_of(embedding: Embedding, name: str) -> Space:
        return Space.of(embedding, require_words(wordset, embedding.vocabulary, name))

    listed = (*wordset.all_words, *asked)
    embedding = source.load_for_scoring(listed)
    baseline = space_of(before.load_for_scoring(listed), before.name) if before else None
    if baseline and embedding.vocabulary.words == baseline.words.vocabulary.words:
        space = Space.of(embedding, baseline.words)
    else:
        if baseline and embedding.vocabulary.is_unranked:
            embedding = _in_the_order_of(baseline.words.vocabulary, embedding)
        space = space_of(embedding, source.name)
    warn_of_a_weak_direction((before or source).name, baseline or space)
    return space, baseline


def _in_the_order_of(ranked: Vocabulary, embedding: Embedding) -> Embedding:
    """Put the embedding's rows in the order of `ranked`. Words that `ranked` lacks come last."""
    here, there = embedding.vocabulary.shared_rows(ranked)
    places = np.full(len(embedding.vocabulary), len(ranked))
    places[here] = there
    return embedding.select(places.argsort(kind="stable"))
