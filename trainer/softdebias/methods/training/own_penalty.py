"""Training under a user's penalty, which replaces the projection penalty but keeps its direction.

Lambda sets how long the vectors flow down the gradient. One explicit step of that length would
overshoot, so the penalty is taken for a parabola along the gradient, and the flow on that is
followed exactly. The built-in penalty is such a parabola.
"""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from softdebias.errors import FunctionError
from softdebias.methods.own import Attribute, attribute_of, blamed_on, own_functions
from softdebias.methods.training.projection import Projection
from softdebias.skipgram.step import Model

STRIDES_A_DESCENT = 6  # autograd passes over the whole table several times
ENOUGH_TRIALS = 3  # that lower the penalty. The last of them is taken, whatever its length.
MOST_TRIALS = 30
CLOSE_ENOUGH = 0.1  # a trial's length to the best one's
MOST_SHORTENING = 10  # far from its minimum, a steep penalty overstates its curvature
_ROUNDING = 1e-5  # of a penalty in float32


@dataclass(frozen=True)
class _Flow:
    time: float = 0.0  # that is still to be followed
    strides: int = 0
    curvature: float = 0.0  # as it was last found


class OwnPenalty(Projection):
    """The lever that descends a user's penalty, with a line search, every few strides."""

    option = "penalty"
    unless = None
    _flow = _Flow()

    def state(self) -> object:
        return {"basis": self._basis, "flow": asdict(self._flow)}

    def restore(self, state: Any) -> None:
        self._basis = state["basis"]
        self._flow = _Flow(**state["flow"])

    def settle(self, model: Model) -> None:
        if self._flow.time and model.inputs.isfinite().all():  # else the loop reports a divergence
            self._flow = _Flow(curvature=self._descend(model.inputs))

    def _penalise(self, model: Model, weighted_step: float) -> None:
        flow = self._flow
        self._flow = _Flow(flow.time + weighted_step, flow.strides + 1, flow.curvature)
        if self._flow.strides >= STRIDES_A_DESCENT:
            self.settle(model)

    def _descend(self, table: Tensor) -> float:
        """Move `table` down the gradient, never raising the penalty, and return the curvature."""
        attribute = replace(self._attribute, direction=table.new_tensor(self._basis))
        weight = table.detach().requires_grad_()
        with torch.enable_grad(), blamed_on(self._name):
            penalty = self._penalty(weight, attribute)
            if not penalty.requires_grad:
                problem = "its result has no gradient. Compute it from `weight`, with torch."
                raise FunctionError(self._name, problem)
            (gradient,) = torch.autograd.grad(penalty, weight)
        before = float(penalty.detach())
        slope = float(torch.linalg.vector_norm(gradient, dim=1).double().square().sum())
        if not math.isfinite(slope + before):
            raise FunctionError(self._name, "your function or its gradient is NaN or infinite.")
        curvature = self._flow.curvature
        length = self._length(curvature)
        trial = torch.empty_like(table)
        lowering_trials = 0
        for _ in range(MOST_TRIALS if slope else 0):
            torch.add(table, gradient, alpha=-length, out=trial)
            with torch.no_grad(), blamed_on(self._name):
                after = float(self._penalty(trial, attribute))
            if not math.isfinite(after):
                length /= MOST_SHORTENING
                continue
            noise = _ROUNDING * abs(before)
            if abs(bend := after - before + length * slope) > noise:
                curvature = max(0.0, 2 * bend / (length**2 * slope))
            elif length:  # a greater curvature would have shown
                curvature = min(curvature, 2 * noise / (length**2 * slope))
            best = self._length(curvature)
            is_lower = after <= before + noise
            lowering_trials += is_lower
            is_close = abs(best - length) <= CLOSE_ENOUGH * best
            if is_lower and (is_close or lowering_trials >= ENOUGH_TRIALS):
                table.copy_(trial)
                break
            length = best if is_lower else max(min(best, length / 2), length / MOST_SHORTENING)
        return curvature

    def _length(self, curvature: float) -> float:
        time = self._flow.time
        return -math.expm1(-curvature * time) / curvature if curvature else time

    def _penalty(self, weight: Tensor, attribute: Attribute) -> Tensor:
        value = own_functions().penalties[self._name](weight, attribute)
        if not (isinstance(value, Tensor) and value.numel() == 1):
            raise FunctionError(self._name, "your function must give a tensor with one number.")
        return value

    @property
    def _name(self) -> str:
        return str(self.options.penalty)

    @cached_property
    def _attribute(self) -> Attribute:
        arrays = attribute_of(self.words, np.zeros(0), len(self.debiased))
        pairs, names = (
            torch.from_numpy(one).to(self.device) for one in (arrays.pairs, arrays.names)
        )
        return replace(arrays, debiased=self.debiased.clone(), pairs=pairs, names=names)
