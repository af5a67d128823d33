"""`widen`: more attribute-specific words from a classifier, as in Bolukbasi et al. (2016)."""

from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC

from softdebias.attribute.exempt import exempt_mask
from softdebias.attribute.loading import widened_toml
from softdebias.attribute.matching import MatchedWords, require_words
from softdebias.config import Config
from softdebias.embedding.reading import VectorSource
from softdebias.experiment.chosen import chosen_wordset
from softdebias.geometry import Matrix, unit
from softdebias.io.writing import write_bytes
from softdebias.words.vocabulary import fold

TRAINING_WORDS = 20_000


def widen(source: VectorSource, out: Path, config: Config, count: int) -> list[str]:
    """Write the word set to `out` with up to `count` more exempt words, and return those words."""
    wordset = chosen_wordset(config)
    embedding = source.load_for_scoring()
    words = require_words(wordset, embedding.vocabulary, source.name)
    suggested = likely_specific_words(embedding.vectors, words, count)
    write_bytes(out, widened_toml(wordset, suggested).encode(), new=True)
    return list(suggested)


def likely_specific_words(vectors: Matrix, words: MatchedWords, count: int) -> dict[str, float]:
    """Return up to `count` words that a linear SVM takes for exempt ones, with their margins."""
    vocabulary = words.vocabulary
    wordset = words.wordset
    units = unit(vectors)
    exempt = exempt_mask(wordset, vocabulary)
    if exempt.all():
        return {}
    training = exempt | (np.cumsum(~exempt) <= TRAINING_WORDS)
    classifier = LinearSVC(dual=False, class_weight="balanced", random_state=0)
    margins = classifier.fit(units[training], exempt[training]).decision_function(units)
    # Exempting a word that a metric scores would hide its bias.
    targets = [word for test in wordset.weat for word in test.x + test.y + test.a + test.b]
    barred = {fold(word) for word in (*wordset.neutral, *wordset.debias_only, *targets)}
    rows = np.flatnonzero(~exempt & (margins > 0))
    kept = [row for row in rows[np.argsort(-margins[rows])] if vocabulary.folded[row] not in barred]
    return {vocabulary.words[row]: float(margins[row]) for row in kept[:count]}
