"""Random blocks and models, and their exact gradients."""

from dataclasses import replace

import torch

from softdebias.skipgram.batches import CENTRES, SHARED_NEGATIVES, Blocks
from softdebias.skipgram.step import Model


def random_problem(words=50, dim=20, window=5, count=5, dtype=torch.float64, classes=0):
    stream = torch.Generator().manual_seed(0)
    width = CENTRES + 2 * window
    outputs = torch.randint(words, (count, width + SHARED_NEGATIVES), generator=stream).int()
    documents = (torch.rand(count, width, generator=stream) < 0.1).cumsum(1).int()
    centres = outputs[:, window : window + CENTRES].contiguous()
    model = Model(
        *(0.4 * torch.randn(2, words, dim, generator=stream, dtype=torch.float64)).to(dtype)
    )
    blocks = Blocks(centres, outputs, documents, count * CENTRES)
    if classes:
        blocks = replace(
            blocks,
            classes=torch.randint(classes + 1, centres.shape, generator=stream).int(),
            ratios=2 * torch.rand(words, classes + 1, generator=stream).to(dtype),
        )
    return model, blocks


def gradients(loss_of, model):
    leaves = Model(*(table.double().clone().requires_grad_() for table in model.tables().values()))
    return torch.autograd.grad(loss_of(leaves), [leaves.inputs, leaves.outputs], allow_unused=True)
