"""The bias subspace of an embedding, and maps between spaces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]


def unit(vectors: Matrix) -> Matrix:
    """Scale vectors to length 1 along the last axis. Zero vectors stay zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    # In float32 the squares overflow or vanish long before the values do.
    if (
        vectors.dtype == np.float32
        and vectors[~((lengths > 1e-15) & (lengths < 1e18))[..., 0]].any()
    ):
        return unit(vectors.astype(np.float64)).astype(np.float32)
    scaled: Matrix = vectors / np.where(lengths > 0, lengths, 1)
    return scaled


def lengths_of(vectors: Matrix) -> Matrix:
    """Return each row's length. The squares are summed in float64, where they cannot overflow."""
    lengths: Matrix = np.sqrt(np.einsum("wd,wd->w", vectors, vectors, dtype=np.float64))
    return lengths.astype(vectors.dtype)


def typical_word(vectors: Matrix) -> Matrix:
    """Return the direction of the mean of the unit vectors."""
    return unit(unit(vectors).sum(axis=0, dtype=np.float64))


@dataclass(frozen=True)
class Subspace:
    """The principal components of the definitional groups, and where each class lies."""

    components: Matrix  # orthonormal rows, the largest variance first
    explained_variance: Matrix  # each component's share
    class_offsets: Matrix  # [class, dimension]: the members' mean offset from their group's mean

    def top(self, k: int) -> Matrix:
        """Return the first `k` components, as [k, dimension]."""
        return self.components[:k]

    @property
    def class_directions(self) -> Matrix:
        """A unit vector towards each class, inside the subspace. Pairs give PC1 and minus PC1."""
        basis = self.top(len(self.class_offsets) - 1)
        return unit(self.class_offsets @ basis.T @ basis)


def group_deviations(groups: Matrix) -> Matrix:
    """Return each member's unit vector minus its group's mean, as [group, member, dimension]."""
    members = unit(groups.astype(np.float64))
    deviations: Matrix = members - members.mean(axis=1, keepdims=True)
    return deviations


def class_leads(members: Matrix, class_directions: Matrix) -> Matrix:
    """Return how far each member lies on its own side of the border with the nearest other class.

    `members` is [..., member, dimension], in the order of the classes, and the result is [...,
    member]. A negative lead is on the wrong side. For pairs, the lead is the component along the
    member's own class direction.
    """
    leanings = members @ class_directions.T
    own = np.einsum("...cc->...c", leanings)[..., None]
    apart = np.maximum(1 - class_directions @ class_directions.T, 1e-9)
    is_own = np.eye(len(class_directions), dtype=bool)
    leads: Matrix = np.where(is_own, np.inf, (own - leanings) / apart).min(axis=-1)
    return leads


def fit_subspace(groups: Matrix, weights: Matrix | None = None) -> Subspace:
    """Find the principal components of definitional groups, given as [group, member, dimension].

    Each unit vector is taken relative to its own group's mean, which for a pair is half the pair's
    difference. The differences are not centred across groups: their mean is the signal. Each
    component points towards the groups' first members. `weights` multiply the groups' variance.
    """
    weights = np.ones(len(groups)) if weights is None else weights
    deviations = group_deviations(groups[weights > 0])
    weights = weights[weights > 0]
    count, size, dim = deviations.shape
    scaled = deviations * np.sqrt(weights)[:, None, None]
    _, singular, components = np.linalg.svd(scaled.reshape(-1, dim), full_matrices=False)
    rank = min(count * (size - 1), dim)
    components = components[:rank]
    variance = singular[:rank] ** 2
    offsets = np.average(deviations, axis=0, weights=weights)
    components *= np.where(components @ offsets[0] < 0, -1.0, 1.0)[:, None]
    return Subspace(components, variance / (variance.sum() or 1.0), offsets)


def project_out(vectors: Matrix, basis: Matrix) -> Matrix:
    """Return the vectors without their components along the orthonormal rows of `basis`."""
    basis = basis.astype(vectors.dtype)
    rest: Matrix = vectors - (vectors @ basis.T) @ basis
    return rest


def directions_beyond(basis: Matrix, vectors: Matrix) -> Matrix:
    """Return orthonormal rows that span the part of `vectors` outside the orthonormal `basis`."""
    rest = project_out(unit(vectors.astype(np.float64)), basis)
    _, sizes, directions = np.linalg.svd(rest, full_matrices=False)
    beyond: Matrix = directions[sizes > 1e-6]  # smaller ones are only float32 rounding
    return beyond


def overlap(basis: Matrix, other: Matrix) -> float:
    """Return the cosine of the largest angle between two subspaces: 1 when they are the same."""
    return min(1.0, float(np.linalg.svd(basis @ other.T, compute_uv=False).min()))


def rotation_between(source: Matrix, target: Matrix) -> Matrix:
    """Return the least rotation R, applied as `vectors @ R`, that takes `source` onto `target`."""
    left, cosines, right = np.linalg.svd(source @ target.T)
    # Principal vectors pair up in mutually orthogonal planes, and each plane turns on its own.
    starts = left.T @ source
    ends = right @ target
    sums = starts + ends
    rotation: Matrix = np.eye(source.shape[1]) - (sums.T / (1 + cosines)) @ sums
    rotation += 2 * starts.T @ ends
    return rotation


def procrustes(source: Matrix, target: Matrix) -> Matrix:
    """Return the (semi-)orthogonal R that brings `source @ R` closest to `target`.

    Unlike scipy's, this one allows the two spaces to differ in dimension.
    """
    left, _, right = np.linalg.svd((source.T @ target).astype(np.float64), full_matrices=False)
    rotation: Matrix = left @ right
    return rotation
