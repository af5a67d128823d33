"""Whether words kept their nearest neighbours, which is whether they kept their meaning."""

import numpy as np

from softdebias.geometry import Matrix
from softdebias.metrics.direct import shortage
from softdebias.metrics.space import NEIGHBOURS, ZERO, Space
from softdebias.results import Score, Scores, undefined
from softdebias.threads import shared_out
from softdebias.words.vocabulary import Rows

EXEMPT_STABILITIES = ("paired_stability", "exempt_stability")
OF_THE_LAST_STEP = tuple(f"last_step/{key}" for key in EXEMPT_STABILITIES)
DAMAGED = 0.3  # a word is damaged if it keeps this share of its neighbours, or less
WORDS_NAMED = 5
WORDS_OF_A_KIND = 400  # at most, since each takes a search of the whole vocabulary


def neutral_stability(before: Space, after: Space) -> Score:
    """Return the mean share of their nearest neighbours that the neutral words keep."""
    if missing := shortage(after.words, "neutral"):
        return missing
    return Score(float(_kept(before, after, after.words.neutral).mean()), None, after is before)


def exempt_stabilities(before: Space, after: Space) -> Scores:
    """Return the share of neighbours kept by the paired words, and by the other exempt ones.

    Each score's note names the words that kept fewest, if any are damaged.
    """
    watched = _watched(after)
    if before is not after:  # this fills both spaces' caches at once
        shared_out(
            lambda space: [space.neighbours(rows) for rows in watched if len(rows)], [before, after]
        )
    kinds = zip(EXEMPT_STABILITIES, watched, strict=True)
    return {key: _stability(before, after, rows) for key, rows in kinds}


def most_damaged(before: Space, after: Space) -> Rows:
    """Return the rows of the most damaged paired words, and then of the other exempt ones."""
    return np.concatenate([_damaged(before, after, rows)[:WORDS_NAMED] for rows in _watched(after)])


def _watched(space: Space) -> list[Rows]:
    """Return the rows of the words that edits are fitted on, and of the other exempt ones.

    The latter are those listed as exempt. Each kind is thinned to at most `WORDS_OF_A_KIND`.
    """
    paired = space.words.disjoint_groups().ravel()
    listed = space.words.listed_exempt
    kinds = paired, listed[~np.isin(listed, paired)]
    return [rows[:: 1 + len(rows) // WORDS_OF_A_KIND] for rows in kinds]


def _stability(before: Space, after: Space, rows: Rows) -> Score:
    if not len(rows):
        return undefined("the vocabulary has no such words")
    if after is before:
        return Score(1.0, by_construction=True)
    note = None
    if len(damaged := _damaged(before, after, rows)):
        worst = ", ".join(after.words.vocabulary.words[row] for row in damaged[:WORDS_NAMED])
        note = (
            f"{len(damaged)} of {len(rows)} kept {DAMAGED * NEIGHBOURS:.0f} or fewer of "
            f"{NEIGHBOURS} neighbours, worst of all {worst}"
        )
    return Score(float(_kept(before, after, rows).mean()), note)


def _damaged(before: Space, after: Space, rows: Rows) -> Rows:
    """Return those of `rows` that are damaged, the worst first."""
    kept = _kept(before, after, rows)
    order = np.argsort(kept, kind="stable")
    damaged: Rows = rows[order[kept[order] <= DAMAGED]]
    return damaged


def _kept(before: Space, after: Space, rows: Rows) -> Matrix:
    """Return the share of its neighbours that each word keeps.

    It is the lower of both ways, so that making all words tie does not count as keeping all.
    """
    return np.minimum(_still_near(before, after, rows), _still_near(after, before, rows))


def _still_near(source: Space, target: Space, rows: Rows) -> Matrix:
    """Return the share of each word's neighbours in `source` that are also so in `target`.

    A word that ties with the last neighbour counts, since a model may give many words one vector.
    """
    theirs, own = (
        np.einsum("wd,wnd->wn", target.units[rows], target.units[space.neighbours(rows)])
        for space in (source, target)
    )
    shares: Matrix = (theirs >= own.min(axis=1, keepdims=True) - ZERO).mean(axis=1)
    return shares
