"""How far debiasing moved the vectors, and whether words kept their neighbours."""

import numpy as np

from softdebias.geometry import Matrix, procrustes
from softdebias.metrics.direct import shortage
from softdebias.metrics.space import ZERO, Space, nearest
from softdebias.results import MovedWord, Score, Scores, undefined

# Between two trainings, a rotation undoes much of the difference, also where they started alike.
SAME_AXES_COSINE = 0.9
ALIGNMENT_GAIN = 0.8
MOVED_WORDS = 10
# Rare words move for no reason that a reader could follow.
MOVED_WORDS_AMONG = 20_000
_ROWS_AT_ONCE = 1 << 14


def geometry_scores(space: Space, baseline: Space | None, align: bool = False) -> Scores:
    if baseline is None:
        alone = undefined("it needs a baseline, as a sweep has")
        return {"displacement": alone, "neighbour_stability": alone}
    distance = float(displacements(baseline.units, space.units, align).mean(dtype=np.float64))
    same = space is baseline
    missing = shortage(space.words, "neutral")
    return {
        "displacement": Score(distance, "after alignment" if align else None, same),
        "neighbour_stability": missing or Score(neighbour_stability(baseline, space), None, same),
    }


def displacements(before: Matrix, after: Matrix, align: bool = False) -> Matrix:
    """Each word's distance from where it was; with `align`, after the best rotation."""
    if after.shape[1] > before.shape[1]:
        before, after = after, before  # a rotation into the wider space keeps all lengths
    rotation = procrustes(after, before).astype(after.dtype) if align else None
    distances = []
    for start in range(0, len(before), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        moved = after[rows] if rotation is None else after[rows] @ rotation
        distances.append(np.linalg.norm(moved - before[rows], axis=1))
    return np.concatenate(distances)


def needs_alignment(before: Matrix, after: Matrix) -> bool:
    """Whether the two were trained separately, so that their axes have nothing in common."""
    before = before[:MOVED_WORDS_AMONG]
    after = after[:MOVED_WORDS_AMONG]
    if before.shape != after.shape:
        return True
    if np.einsum("ij,ij->i", before, after).mean() >= SAME_AXES_COSINE:
        return False
    aligned, as_they_are = (displacements(before, after, align).mean() for align in (True, False))
    return bool(aligned < ALIGNMENT_GAIN * as_they_are)


def neighbour_stability(before: Space, after: Space) -> float:
    """Taken both ways, so that making all words tie does not keep every neighbour."""
    return float(np.minimum(_still_near(before, after), _still_near(after, before)).mean())


def _still_near(source: Space, target: Space) -> Matrix:
    """For each neutral word, the share of its neighbours in `source` that are so in `target`.

    A word that ties with the last neighbour counts, since a model may give many words one vector.
    """
    words = target.units[target.words.neutral]
    theirs, own = (
        np.einsum("wd,wnd->wn", words, target.units[space.neutral_neighbours])
        for space in (source, target)
    )
    shares: Matrix = (theirs >= own.min(axis=1, keepdims=True) - ZERO).mean(axis=1)
    return shares


def moved_most(before: Space, after: Space, distances: Matrix) -> list[MovedWord]:
    rows = np.argsort(-distances[:MOVED_WORDS_AMONG], kind="stable")[:MOVED_WORDS]
    words = before.words.vocabulary.words
    old, new = (nearest(space.units, rows, 5) for space in (before, after))
    return [
        MovedWord(words[row], float(distances[row]), [words[n] for n in a], [words[n] for n in b])
        for row, a, b in zip(rows, old, new, strict=True)
    ]
