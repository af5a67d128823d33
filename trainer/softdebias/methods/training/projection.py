"""The projection penalty: lambda times the mean of |B w|^2 over the debiased words."""

from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from softdebias.attribute.direction import bias_subspace, subspace_from
from softdebias.geometry import Matrix, overlap, rotation_between, typical_word
from softdebias.methods.training.lever import Lever
from softdebias.methods.training.pairs import levelled, on_their_sides, unequalized_groups
from softdebias.methods.training.penalty import projection_penalty, removed_share, shrink
from softdebias.metrics.direct import direct_bias
from softdebias.metrics.space import Space
from softdebias.notices import warn
from softdebias.results import Score, Scores
from softdebias.skipgram.step import Model
from softdebias.words.vocabulary import Rows

# Below this cosine, the final direction counts as having left the penalised one.
SAME_DIRECTION = 0.9999
SAMPLED_WORDS = 2000  # the mean of this many debiased words stands for the typical word


class Projection(Lever):
    """The lever that shrinks the debiased words' components along the bias directions.

    At lambda 0 it has no basis to penalise, and only measures.

    Skip-gram does not care which way the axes point, so it evades a fixed direction by moving the
    attribute to another. Either the direction follows the pairs (tracked), or the pairs are
    turned back onto the direction (frozen and held).
    """

    class Options(Lever.Options, frozen=True):
        lambda_: float
        k: int | None
        direction: str
        hold_pairs: bool
        refit: bool
        penalty: str | None

    options: Options
    option: ClassVar[str | None] = None
    unless: ClassVar[str | None] = "penalty"

    _basis: list[list[float]] | None = None  # [k, dim]

    def state(self) -> object:
        return self._basis

    def restore(self, state: list[list[float]]) -> None:
        self._basis = state

    def start(self, model: Model, warm: Model) -> None:
        if not self.options.lambda_:
            return
        vectors = warm.word_vectors.cpu().numpy()
        if reference := self.data.reference:
            self._basis = reference.basis_in(vectors)[: self._k].tolist()
        else:
            self._basis = bias_subspace(vectors, self.words).top(self._k).tolist()
        if not self._holds_pairs:
            return
        if model is not warm:  # the pairs carry the axis over, so that the attribute forms along it
            pairs = torch.from_numpy(np.union1d(self.words.disjoint_groups(), self._pair_rows))
            model.inputs[pairs] = warm.inputs[pairs]
            model.outputs[pairs] = warm.outputs[pairs]
        if model is not warm or reference:
            self._turn_pairs(model.inputs)

    def act(self, model: Model, step_size: float) -> None:
        if not self._basis:
            return
        if self._holds_pairs:
            self._hold_pairs(model.inputs)
        if self.options.direction == "tracked":
            self._basis = self._own_basis(model.inputs).tolist()
        elif self.options.hold_pairs:
            self._turn_pairs(model.inputs)
        self._penalise(model, self.options.lambda_ * step_size)

    def _penalise(self, model: Model, weighted_step: float) -> None:
        share = removed_share(weighted_step, self.debiased_count)
        basis = model.inputs.new_tensor(self._basis)
        shrink(model.inputs, basis, self.debiased.to(basis.dtype) * share)

    def curves(self, model: Model, space: Space) -> dict[str, float]:
        if not (self.words.debiased.any() and self.words.has_pairs):
            return {}
        basis = model.inputs.new_tensor(self._basis or space.subspace.top(self._k))
        debiased_words = model.word_vectors[torch.from_numpy(self.words.debiased)]
        return {"penalty": float(projection_penalty(debiased_words, basis))}

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        if not self._basis or not space.has_direction:
            return
        sides = scores.get("reversed_pairs")
        if sides and self._holds_pairs and len(self._known_groups):
            scores["reversed_pairs"] = replace(sides, by_construction=sides.value == 0)
        if self.options.refit:  # that edit turns the direction a little, and then removes it
            return
        penalised = np.array(self._basis, dtype=np.float32)
        cosine = overlap(space.basis, penalised)
        apparent = direct_bias(space, penalised)
        scores |= {"penalised/cosine_with_own": Score(cosine), "penalised/direct_bias": apparent}
        if cosine < SAME_DIRECTION:
            warning = f"{name}: the direction has left the penalised one (cosine {cosine:.4f})."
            if (true := scores["direct_bias"].value) is not None:
                warning += (
                    f" Direct bias is {apparent.value:.3f} against the penalised direction, but "
                    f"{true:.3f} against the vectors' own, which is the figure that counts."
                )
            warn(warning, topic=("evaded", name))

    @property
    def _k(self) -> int:
        return self.options.k or self.words.direction_count

    @property
    def _holds_pairs(self) -> bool:
        return self.options.direction == "tracked" or self.options.hold_pairs

    @cached_property
    def _groups(self) -> Rows:
        """The groups to equalize, and others such as his/her. No word is in two."""
        groups = self.words.disjoint_groups(), unequalized_groups(self.words)
        return self.words.in_class_order(np.vstack(groups))

    @cached_property
    def _known_groups(self) -> Rows:
        return self._groups[[self.words.sides(group).is_known for group in self._groups]]

    @cached_property
    def _debiased_sample(self) -> Rows:
        rows = np.flatnonzero(self.words.debiased)
        return rows[:: max(1, len(rows) // SAMPLED_WORDS)]

    @cached_property
    def _pair_rows(self) -> Rows:
        return np.unique(self.words.direction_groups)

    def _own_basis(self, vectors: Tensor) -> Matrix:
        if not np.isfinite(_read(vectors, self.words.exempt)).all():
            return np.array(self._basis)  # the loop reports the divergence
        return subspace_from(partial(_read, vectors), self.words).top(self._k)

    def _hold_pairs(self, vectors: Tensor) -> None:
        read = partial(_read, vectors)

        def write(rows: Rows, members: Matrix) -> None:
            vectors[torch.from_numpy(rows)] = vectors.new_tensor(members)

        members = read(self._groups)
        sample = read(self._debiased_sample)
        if not (np.isfinite(read(self.words.exempt)).all() and np.isfinite(sample).all()):
            return  # the loop reports a divergence
        typical = typical_word(sample)
        write(self._groups, levelled(members, typical, min(1.0, self.options.lambda_)))
        subspace = subspace_from(read, self.words)
        write(
            self._known_groups, on_their_sides(read(self._known_groups), subspace.class_directions)
        )

    def _turn_pairs(self, vectors: Tensor) -> None:
        # A rigid turn, so the pairs keep learning their relations to each other.
        rotation = rotation_between(self._own_basis(vectors), np.array(self._basis))
        rows = torch.from_numpy(self._pair_rows)
        vectors[rows] = vectors.new_tensor(vectors[rows].cpu().numpy() @ rotation)


def _read(vectors: Tensor, rows: Rows) -> Matrix:
    return vectors[torch.from_numpy(rows)].cpu().numpy()
