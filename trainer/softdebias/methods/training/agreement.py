"""A check that the text uses the classes differently. If not, their direction would be noise.

It reads co-occurrence counts and not vectors, since a penalty makes any direction look reliable.
Each group, such as he/she, has contexts that favour one of its members. In a text that has the
attribute, the groups agree on them. A single group must agree with itself, in two halves of the
text.
"""

from itertools import combinations

import numpy as np

from softdebias.attribute.matching import MatchedWords
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.skipgram.text import Text, whole_corpus
from softdebias.words.vocabulary import Rows

GROUPS = 20
CONTEXT_WORDS = 5000
WINDOW = 5
CLEAR = 4  # standard errors
LUCK_OF_THE_BEST = 2  # standard errors that the best of up to 190 comparisons gets by chance
MOST_SURPRISE = 2  # so that no one phrase decides
# Below this expected count, clipping makes a member's absence from a context look like agreement.
LEAST_EXPECTED = 0.1
STRETCH = 512  # tokens. A single group is compared between the odd and the even stretches.


def require_agreement(corpus: Corpus, words: MatchedWords, source: str, mend: str) -> None:
    """Refuse a text in which the groups give no direction, however small it is.

    `mend` ends the message with the ways forward that the caller has.
    """
    by_frequency = words.direction_groups[words.direction_groups.max(axis=1).argsort()]
    groups = by_frequency[:GROUPS]
    members = np.unique(groups)
    counts = np.zeros((2, len(members), CONTEXT_WORDS))
    for _, text in whole_corpus(corpus):
        counts += _context_counts(text, members)
        halves = counts[:, np.searchsorted(members, groups)]  # [half, group, member, context]
        if agreement(halves[:, 0] if len(groups) == 1 else halves.sum(axis=0)) >= CLEAR:
            return
    shown = ", ".join(
        f"{words.title(group)} {'/'.join(f'{count:,}' for count in corpus.counts[group])} times"
        for group in groups[:3]
    )
    raise InputError(
        source,
        f"the pairs give no direction, since they are too rare or are used alike ({shown}). {mend}",
    )


def agreement(counts: Matrix) -> float:
    """Measure how well the groups agree, in standard errors. `counts` is [group, member, context].

    The result is the agreement of all groups together or, if higher, that of the best two, since
    a user's groups may list the classes in mixed order.
    """
    shares = counts.sum(axis=2, keepdims=True) / counts.sum(axis=(1, 2), keepdims=True).clip(min=1)
    expected = shares * counts.sum(axis=1, keepdims=True)
    surprise = (counts - expected) / np.sqrt(expected.clip(min=1e-9))
    surprise = surprise.clip(-MOST_SURPRISE, MOST_SURPRISE)
    surprise *= expected.min(axis=1, keepdims=True) >= LEAST_EXPECTED
    # [two groups, context]. By chance, each product is as likely to have either sign.
    products = np.array([(one * other).sum(axis=0) for one, other in combinations(surprise, 2)])
    sums = products.sum(axis=1)
    variances = np.square(products).sum(axis=1) + 1e-9
    together = sums.sum() / np.sqrt(variances.sum())
    return float(max(together, np.abs(sums / np.sqrt(variances)).max() - LUCK_OF_THE_BEST))


def _context_counts(text: Text, members: Rows) -> Matrix:
    """Count the words around each of `members`, as [half of the text, member, context]."""
    tokens = text.tokens.numpy()
    documents = text.documents.numpy()
    places = np.flatnonzero(np.isin(tokens, members))
    counts = np.zeros((2, len(members), CONTEXT_WORDS))
    for offset in (*range(-WINDOW, 0), *range(1, WINDOW + 1)):
        centres = places[(places + offset >= 0) & (places + offset < len(tokens))]
        contexts = tokens[centres + offset]
        is_counted = (contexts >= 0) & (contexts < CONTEXT_WORDS)
        is_counted &= documents[centres + offset] == documents[centres]
        rows = np.searchsorted(members, tokens[centres[is_counted]])
        np.add.at(counts, (centres[is_counted] // STRETCH % 2, rows, contexts[is_counted]), 1)
    return counts
