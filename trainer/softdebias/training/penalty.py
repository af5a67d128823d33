"""The projection penalty: lambda times the mean of |B w|^2 over the neutral words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from softdebias.geometry.subspace import Matrix, fit_subspace, rotation_between
from softdebias.training.products import product, subtract_product

if TYPE_CHECKING:
    from softdebias.wordsets.matching import MatchedWords

_CPU_VALUES_AT_ONCE = 1 << 19


def projection_penalty(neutral_vectors: Tensor, basis: Tensor) -> Tensor:
    """The unweighted penalty. It is differentiable, and it specifies `shrink`."""
    return (neutral_vectors @ basis.T).square().sum(dim=1).mean()


def removed_share(dose: float, neutral_count: int) -> float:
    """What following a penalty's gradient exactly takes off the penalised component.

    `dose` is weight * learning rate * tokens. The gradient is 2 / count times that component, so
    it decays exponentially. Unlike a gradient step, that cannot overshoot.
    """
    return -math.expm1(-2 * dose / max(1, neutral_count))


def shrink(vectors: Tensor, neutral: Tensor, basis: Tensor, share: float) -> None:
    """Take `share` of their component in `basis` off the rows where `neutral` is 1."""
    # On a CPU, a chunk stays in the cache between being read and being written.
    rows = len(vectors) if vectors.is_cuda else max(1, _CPU_VALUES_AT_ONCE // vectors.shape[1])
    for chunk, shares in zip(vectors.split(rows), (neutral * share).split(rows), strict=True):
        subtract_product(chunk, product(chunk, basis.T) * shares[:, None], basis)


class ProjectionPenalty:
    """The penalty together with the upkeep of its direction.

    Skip-gram does not care which way the axes point, so it evades a fixed direction by moving the
    attribute to another. Either the direction follows the pairs (tracked), or the pairs are
    turned back onto the direction (frozen and held).
    """

    def __init__(
        self,
        weight: float,
        basis: Matrix,
        words: MatchedWords,
        device: torch.device,
        *,
        tracked: bool,
        hold_pairs: bool,
    ) -> None:
        self.basis = basis
        self._weight = weight
        self._tracked = tracked
        self._hold_pairs = hold_pairs
        self._groups = torch.from_numpy(words.definitional).to(device)
        self._neutral = torch.from_numpy(words.debiased).to(device)
        self._neutral_count = int(words.debiased.sum())

    def start(self, vectors: Tensor) -> None:
        """Where the direction comes from elsewhere, bring the pairs onto it."""
        if self._tracked or self._hold_pairs:
            self._turn_pairs(vectors)

    def apply(self, vectors: Tensor, exposure: float) -> None:
        if self._tracked:
            self.basis = self._own_basis(vectors)
        elif self._hold_pairs:
            self._turn_pairs(vectors)
        share = removed_share(self._weight * exposure, self._neutral_count)
        shrink(vectors, self._neutral.to(vectors.dtype), vectors.new_tensor(self.basis), share)

    def _own_basis(self, vectors: Tensor) -> Matrix:
        groups = vectors[self._groups].cpu().numpy()
        return (
            fit_subspace(groups).top(len(self.basis)) if np.isfinite(groups).all() else self.basis
        )

    def _turn_pairs(self, vectors: Tensor) -> None:
        # A rigid turn, so the pairs keep learning their relations to each other.
        rotation = rotation_between(self._own_basis(vectors), self.basis)
        turned = vectors[self._groups].cpu().numpy() @ rotation
        vectors[self._groups] = vectors.new_tensor(turned)
