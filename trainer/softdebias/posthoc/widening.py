"""Finding more attribute-specific words with a classifier, as Bolukbasi et al. (2016) do."""

import numpy as np
from sklearn.svm import LinearSVC

from softdebias.geometry.subspace import Matrix, unit
from softdebias.words.vocabulary import fold
from softdebias.wordsets.matching import MatchedWords, exempt_mask

TRAINING_WORDS = 20_000


def likely_specific_words(vectors: Matrix, words: MatchedWords, count: int) -> dict[str, float]:
    """Up to `count` words that a linear SVM takes for exempt ones, each with its margin."""
    vocabulary, wordset = words.vocabulary, words.wordset
    units, exempt = unit(vectors), exempt_mask(wordset, vocabulary)
    if exempt.all():
        return {}
    training = exempt | (np.cumsum(~exempt) <= TRAINING_WORDS)
    classifier = LinearSVC(dual=False, class_weight="balanced", random_state=0)
    margins = classifier.fit(units[training], exempt[training]).decision_function(units)
    # Exempting a word that a metric scores would hide its bias.
    targets = [word for test in wordset.weat for word in test.x + test.y]
    barred = {fold(word) for word in (*wordset.neutral, *wordset.debias_only, *targets)}
    rows = np.flatnonzero(~exempt & (margins > 0))
    kept = [row for row in rows[np.argsort(-margins[rows])] if vocabulary.folded[row] not in barred]
    return {vocabulary.words[row]: float(margins[row]) for row in kept[:count]}
