"""Vectors prepared for scoring."""

from functools import cached_property

import numpy as np

from softdebias.attribute.direction import bias_subspace, group_weights, published_subspace
from softdebias.attribute.matching import MatchedWords, require_words
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.encoding import Encoder, WordSplitter
from softdebias.geometry import Matrix, Subspace, fit_subspace, group_deviations, unit
from softdebias.results import undefined
from softdebias.words.vocabulary import Rows, shared_words

NEIGHBOURS = 10
# Below this, a cosine is float32 rounding and not a measurement.
ZERO = 1e-6
# The few words of a list that another language shares say nothing of the list.
MIN_SHARE = 0.1
NO_PAIRS = undefined("the vocabulary lacks the word set's pairs")
UNRANKED = undefined("the rows are in no order of frequency, so the words have no ranks")
# The squared length of the pairs' summed differences, over their summed squares, is 1 by chance.
CHANCE_AGREEMENT = 1.2
# These two bounds count as zero, which allows for vectors that were saved with few digits.
EMPTY_AXIS = 0.02  # of the median axis
EMPTY_SHARE = 1e-4  # of the variance of the pairs
_SIMILARITIES_AT_ONCE = 1 << 24
_SAMPLED_WORDS = 4096


class Space:
    """Unit vectors, with cached results that several metrics or comparisons need from them."""

    def __init__(self, vectors: Matrix, words: MatchedWords) -> None:
        self.units = unit(vectors)
        self.words = words
        self._whole: Space | None = None
        self._encoder: Encoder | None = None
        self._neighbours: dict[bytes, Rows] = {}

    @staticmethod
    def of(embedding: Embedding, words: MatchedWords) -> "Space":
        """Return the space of an embedding, able to encode texts as the embedding does.

        Rows beyond the vocabulary are left out.
        """
        vectors = embedding.vectors[: len(words.vocabulary)]
        space = Space(vectors, words)
        if embedding.model:
            space._encoder = embedding.model.encoder
        else:
            # Lengths spare a second table. They are relative to the longest, so none overflows.
            lengths = np.einsum("wd,wd->w", vectors, space.units)
            splitter = WordSplitter(words.vocabulary, embedding.trained_by)
            space._encoder = Encoder(splitter, space.units, lengths=lengths / lengths.max())
        return space

    @property
    def encoder(self) -> Encoder:
        """What turns texts into vectors. The whole space must have been made by `Space.of`."""
        encoder = self.whole._encoder
        assert encoder, "only a space that was made of an embedding can encode"
        return encoder

    @property
    def whole(self) -> "Space":
        """The space with all of its words: the one that this is a `part` of, or else itself."""
        return self._whole or self

    def part(self, rows: Rows, words: MatchedWords) -> "Space":
        """Return the space of only these rows. `words` must be matched to their vocabulary."""
        part = Space(self.units[rows], words)
        part._whole = self.whole
        return part

    @cached_property
    def subspace(self) -> Subspace:
        """The bias subspace of the word set's pairs, or zeros if the vocabulary lacks them."""
        if not self.words.has_pairs:
            nowhere = np.zeros((self.words.class_count, self.units.shape[1]))
            return Subspace(nowhere[1:], np.zeros(0), nowhere)
        return bias_subspace(self.units, self.words)

    @cached_property
    def has_direction(self) -> bool:
        """Whether the pairs still define a bias direction, and not just noise."""
        if not self.words.has_pairs:
            return False
        differ = np.abs(group_deviations(self.units[self.words.definitional])).max() > ZERO
        return bool(differ) and not self._lacks_an_axis_and_agreement()

    def _lacks_an_axis_and_agreement(self) -> bool:
        """Return whether an axis is empty and the pairs agree no more than by chance.

        PCA removal leaves vectors like this. The pairs' first component is then only noise.
        """
        groups = self.units[self.words.direction_groups]
        deviations = group_deviations(groups)
        weighted = deviations * group_weights(self.units.__getitem__, self.words)[:, None, None]
        agreement = min(np.sum(d.sum(axis=0) ** 2) / np.sum(d**2) for d in (deviations, weighted))
        count, dim = self.units.shape
        if agreement > CHANCE_AGREEMENT or count <= dim or len(groups) < 3:
            return False
        sample = np.vstack([self.units[:: max(1, count // (5 * dim))], *groups])
        axes = np.linalg.svd(sample.astype(np.float64), compute_uv=False)
        return bool(axes[-1] < EMPTY_AXIS * np.median(axes) + ZERO)

    @cached_property
    def is_equalized(self) -> bool:
        """Whether the pairs differ along a few directions alone, as after hard debiasing.

        Equalising leaves them as many directions as `--k` asked for.
        """
        shares = fit_subspace(self.units[self.words.definitional]).explained_variance
        few = max(self.words.direction_count, len(shares) // 2)
        return len(shares) > few and bool(shares[few:].sum() < EMPTY_SHARE)

    def lost_direction_of(self, baseline: "Space") -> bool:
        """Return whether even the pairs have lost a bias direction of the baseline.

        If so, whatever direction they still give is another one.
        """
        if self.units.shape[1] != baseline.units.shape[1] or not baseline.has_direction:
            return False
        pairs = self.units[self.words.definitional]
        if np.abs(group_deviations(pairs)).max() <= ZERO:
            return True
        # Loose enough for vectors that were saved as text with few digits.
        return bool((np.abs(pairs @ baseline.basis.T).max(axis=(0, 1)) < 1e-3).any())

    def axes(self, baseline: "Space | None") -> "Space":
        """Return the space whose bias directions to score these vectors against.

        That is the baseline if these vectors have lost its direction, and else this space.
        """
        return baseline.whole if baseline and self.lost_direction_of(baseline.whole) else self

    @cached_property
    def basis(self) -> Matrix:
        """The bias directions as rows, one fewer than there are classes."""
        return self.subspace.top(self.words.direction_count).astype(self.units.dtype)

    @cached_property
    def published_basis(self) -> Matrix:
        """The directions when all definitional groups count alike, as other tools take them."""
        if not self.words.has_pairs:
            return self.basis
        subspace = published_subspace(self.units.__getitem__, self.words)
        return subspace.top(self.words.direction_count).astype(self.units.dtype)

    @cached_property
    def class_directions(self) -> Matrix:
        """The direction towards each class, as rows."""
        return self.subspace.class_directions.astype(self.units.dtype)

    def neighbours(self, rows: Rows) -> Rows:
        """Return the nearest words of each of `rows`, cached since a baseline is asked often."""
        if (key := rows.tobytes()) not in self._neighbours:
            self._neighbours[key] = nearest(self.units, rows, NEIGHBOURS)
        return self._neighbours[key]


def on_shared_words(*spaces: Space) -> list[Space]:
    """Restrict the spaces to the words that they share, for the scores that compare them."""
    first = spaces[0].words
    if all(space.words is first for space in spaces):
        return list(spaces)
    shared, rows = shared_words(*(space.words.vocabulary for space in spaces))
    words = require_words(first.wordset, shared, "the shared words", must_fit=False)
    return [space.part(its_rows, words) for space, its_rows in zip(spaces, rows, strict=True)]


def nearest(units: Matrix, rows: Rows, count: int) -> Rows:
    """Return the `count` nearest other words of each of `rows`, nearest first."""
    count = min(count, len(units) - 1)
    found = np.empty((len(rows), count), dtype=np.intp)
    at_once = max(1, _SIMILARITIES_AT_ONCE // len(units))
    spacing = max(1, len(units) // (count + _SAMPLED_WORDS))
    for start in range(0, len(rows), at_once):
        queries = rows[start : start + at_once]
        for index, distances in enumerate(-units[queries] @ units.T, start):
            distances[rows[index]] = np.inf
            # The nearest in a sample rule out most others, which spares sorting those.
            bound = np.partition(distances[::spacing], count - 1)[count - 1]
            close = np.flatnonzero(~(distances > bound))
            found[index] = close[np.argsort(distances[close], kind="stable")[:count]]
    return found
