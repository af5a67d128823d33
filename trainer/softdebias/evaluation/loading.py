"""Vectors and their baseline, ready to be scored on the same words."""

from softdebias.evaluation.firmness import warn_of_a_weak_direction
from softdebias.evaluation.space import Space
from softdebias.notices import warn
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import VectorSource
from softdebias.wordsets.matching import require_words
from softdebias.wordsets.wordset import WordSet


def load_spaces(
    source: VectorSource, before: VectorSource | None, wordset: WordSet
) -> tuple[Space, Space | None]:
    embeddings, named = [source.load_nonzero()], source.name
    if before:
        named += f" and {before.name}"
        embeddings = _on_shared_words(embeddings.pop(), before.load_nonzero())
    words = require_words(wordset, embeddings[0].vocabulary, named)
    # Popped, so that a large file's raw vectors are freed as soon as they are normalised.
    space = Space(embeddings.pop(0).vectors, words)
    baseline = Space(embeddings.pop().vectors, words) if embeddings else None
    warn_of_a_weak_direction((before or source).name, baseline or space)
    return space, baseline


def _on_shared_words(vectors: Embedding, baseline: Embedding) -> list[Embedding]:
    """So that every score compares the same words."""
    if vectors.vocabulary.words == baseline.vocabulary.words:
        return [vectors, baseline]
    here, there = vectors.vocabulary.shared_rows(baseline.vocabulary)
    if not len(here) == len(vectors.vocabulary) == len(baseline.vocabulary):
        warn(
            f"Both are scored on the {len(here):,} words that they share, of "
            f"{len(vectors.vocabulary):,} and {len(baseline.vocabulary):,}."
        )
    if vectors.vocabulary.is_unranked:  # the baseline may know the frequencies
        here, there = here[there.argsort()], there[there.argsort()]
    shared = vectors.select(here)
    return [shared, Embedding(shared.vocabulary, baseline.vectors[there])]
