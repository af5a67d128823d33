"""The penalties' matrix products. On a CPU they come out the same on any number of threads."""

import numpy as np
import torch
from torch import Tensor


def product(left: Tensor, right: Tensor) -> Tensor:
    if left.is_cuda:
        return left @ right
    with np.errstate(over="ignore", invalid="ignore"):  # the loop reports a divergence
        return torch.from_numpy(left.numpy() @ right.numpy())


def subtract_product(table: Tensor, left: Tensor, right: Tensor) -> None:
    """table -= left @ right, in one pass over the table."""
    if table.is_cuda:
        table.addmm_(left, right, alpha=-1)
        return
    from scipy.linalg import get_blas_funcs

    columns = table.numpy().T  # BLAS works in place only on column-major memory
    assert columns.flags.f_contiguous
    gemm = get_blas_funcs("gemm", [columns])
    gemm(-1, right.numpy().T, left.numpy().T, 1, columns, overwrite_c=True)
