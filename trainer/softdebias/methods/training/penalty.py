"""The penalties' arithmetic. On a CPU it comes out the same on any number of threads."""

import math

import numpy as np
import torch
from torch import Tensor


def projection_penalty(debiased_vectors: Tensor, basis: Tensor) -> Tensor:
    """Return the mean of |B w|^2: the unweighted, differentiable penalty that `shrink` descends."""
    return (debiased_vectors @ basis.T).square().sum(dim=1).mean()


def removed_share(weighted_step: float, debiased_count: int) -> float:
    """Return the share of the penalised component that following the gradient exactly removes.

    `weighted_step` is the penalty's weight times the step size. The gradient is 2 / count times
    the component, so that decays exponentially. Unlike a gradient step, that cannot overshoot.
    """
    return -math.expm1(-2 * weighted_step / max(1, debiased_count))


def shrink(vectors: Tensor, basis: Tensor, shares: Tensor) -> None:
    """Subtract from each row, in place, its share of its component in `basis`."""
    if vectors.is_cuda:
        vectors.addmm_(vectors @ basis.T * shares[:, None], basis, alpha=-1)
        return
    from softdebias.methods.training.shrinking import shrink_rows  # a GPU needs no numba

    shrink_rows(vectors.numpy(), basis.contiguous().numpy(), shares.numpy())


def product(left: Tensor, right: Tensor) -> Tensor:
    """Return `left @ right`. On a CPU, numpy computes it."""
    if left.is_cuda:
        return left @ right
    with np.errstate(over="ignore", invalid="ignore"):  # the loop reports a divergence
        return torch.from_numpy(left.numpy() @ right.numpy())


def subtract_product(table: Tensor, left: Tensor, right: Tensor) -> None:
    """Compute `table -= left @ right` in one pass over the table."""
    if table.is_cuda:
        table.addmm_(left, right, alpha=-1)
        return
    from scipy.linalg import get_blas_funcs

    columns = table.numpy().T  # BLAS works in place only on column-major memory
    assert columns.flags.f_contiguous
    gemm = get_blas_funcs("gemm", [columns])
    gemm(-1, right.numpy().T, left.numpy().T, 1, columns, overwrite_c=True)
