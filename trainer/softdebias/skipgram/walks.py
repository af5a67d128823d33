"""Recognising random walks on a sparse graph, whose word vectors need more damping than text's.

Such a walk repeats a few nodes. So a node's word vector gets many updates in one step, all from the
same few contexts and shared negatives, and their sum moves it too far along those. Context vectors
keep the usual limit, since a lower one makes the word vectors worse.
"""

import math

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.tokens import BOUNDARY, Corpus
from softdebias.skipgram.text import SEGMENT_TOKENS, segment_count

# A walk steps back about once in as many steps as a node has edges. Text stays near 0.01 or below.
LEAST_STEPS_BACK = 0.05
SAMPLED_SEGMENTS = 64
# A node that is seldom visited must learn much from each visit, so up to here the limit is kept.
FEW_VISITS = 16
LEAST_WORD_SHARE = 1 / 32


def steps_back(corpus: Corpus) -> float:
    """Return the share of tokens that end a pattern `a b a`, less the share that chance gives.

    It reads evenly spaced segments, so its time does not grow with the corpus.
    """
    if not len(corpus.tokens):
        return 0.0
    spacing = SEGMENT_TOKENS * math.ceil(segment_count(corpus) / SAMPLED_SEGMENTS)
    starts = range(0, len(corpus.tokens), spacing)
    tokens = np.concatenate([corpus.tokens[start : start + SEGMENT_TOKENS] for start in starts])
    first = tokens[:-2]
    middle = tokens[1:-1]
    is_back = (first == tokens[2:]) & (first != middle) & (first != BOUNDARY) & (middle != BOUNDARY)
    chance = np.square(corpus.counts / max(1, corpus.counts.sum())).sum()
    return float(np.count_nonzero(is_back) / len(tokens) - chance)


def word_load_share(corpus: Corpus, visits: NDArray[np.float64]) -> float:
    """Return the share of the usual limit on a row's load that holds for the word vectors.

    `visits` is how often the whole training will see each word. The share is 1 except on walks.
    """
    if steps_back(corpus) < LEAST_STEPS_BACK:
        return 1.0
    typical = np.median(visits[visits > 0])
    return float(np.clip(FEW_VISITS / typical, LEAST_WORD_SHARE, 1))
