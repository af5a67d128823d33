"""`python -m softdebias` as a rank, which fails if it sends anything but numbers and JSON."""

import gc
import json
import os
import runpy
import sys

import torch
from torch import distributed
from torch.distributed import distributed_c10d

import unpainted  # noqa: F401

gc.freeze()
gc.set_threshold(500_000)  # most of the imports are still to come
messages = []


def refuse(*_, **__):
    raise AssertionError("a pickle went between ranks")


def watched(transfer):
    def checked(tensor, *arguments, **options):
        result = transfer(tensor, *arguments, **options)
        if tensor.dtype == torch.uint8:
            messages.append(json.loads(tensor.numpy().tobytes()))
        return result

    return checked


def with_flipped_sign(eigh):
    def flipped(matrix):
        values, vectors = eigh(matrix)
        return values, -vectors

    return flipped


# All of torch's calls for objects go through these two.
for name in ("_object_to_tensor", "_tensor_to_object"):
    assert hasattr(distributed_c10d, name)
    setattr(distributed_c10d, name, refuse)
for name in ("send", "recv", "broadcast"):
    setattr(distributed, name, watched(getattr(distributed, name)))
if os.environ["RANK"] == os.environ.get("RANK_WITH_FLIPPED_EIGENVECTORS"):
    torch.linalg.eigh = with_flipped_sign(torch.linalg.eigh)
try:
    runpy.run_module("softdebias", run_name="__main__")
finally:
    if messages:
        print("The ranks sent JSON.", file=sys.stderr)
