"""How far debiasing moved the vectors."""

import numpy as np

from softdebias.geometry import Matrix, procrustes
from softdebias.metrics.neighbours import neutral_stability
from softdebias.metrics.space import Space, nearest
from softdebias.results import MovedWord, Score, Scores, undefined
from softdebias.words.vocabulary import Rows

# Two spaces count as separate trainings if a word's mean cosine with itself is under the first,
# and a rotation cuts the mean distance to under the second, as a share. A rotation helps that much
# even between trainings that started alike.
SAME_AXES_COSINE = 0.9
ALIGNMENT_GAIN = 0.8
MOVED_WORDS = 10
# Rare words move for no reason that a reader could follow.
MOVED_WORDS_AMONG = 20_000
NO_BASELINE = undefined("it needs a baseline, as a sweep has")
_ROWS_AT_ONCE = 1 << 14


def geometry_scores(space: Space, baseline: Space | None, align: bool = False) -> Scores:
    """Score the mean displacement from the baseline, and how many neighbours stay the same."""
    if baseline is None:
        return {"displacement": NO_BASELINE, "neighbour_stability": NO_BASELINE}
    distance = float(displacements(baseline.units, space.units, align).mean(dtype=np.float64))
    same = space is baseline
    return {
        "displacement": Score(distance, "after alignment" if align else None, same),
        "neighbour_stability": neutral_stability(baseline, space),
    }


def displacements(before: Matrix, after: Matrix, align: bool = False) -> Matrix:
    """Return each word's distance from where it was; with `align`, after the best rotation."""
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
    """Return whether the two seem to be trained separately, so that their axes do not match."""
    before = before[:MOVED_WORDS_AMONG]
    after = after[:MOVED_WORDS_AMONG]
    if before.shape != after.shape:
        return True
    if np.einsum("ij,ij->i", before, after).mean() >= SAME_AXES_COSINE:
        return False
    aligned, as_they_are = (displacements(before, after, align).mean() for align in (True, False))
    return bool(aligned < ALIGNMENT_GAIN * as_they_are)


def moved_most(distances: Matrix) -> Rows:
    """Return the rows of the frequent words with the largest of these distances."""
    return np.argsort(-distances[:MOVED_WORDS_AMONG], kind="stable")[:MOVED_WORDS]


def moved_words(before: Space, after: Space, distances: Matrix, rows: Rows) -> list[MovedWord]:
    """Describe each of `rows` by its distance, and by its neighbours before and after."""
    words = before.words.vocabulary.words
    old, new = (nearest(space.units, rows, 5) for space in (before, after))
    return [
        MovedWord(words[row], float(distances[row]), [words[n] for n in a], [words[n] for n in b])
        for row, a, b in zip(rows, old, new, strict=True)
    ]
