"""The migration of a pickled `Word2Vec`."""

import zlib
from typing import Any

import numpy as np

from softdebias.upgrade.options import Values


def attributes(model: Values) -> None:
    """Drop the sentences' classes, which version 1 saved if it had not trained yet."""
    model.pop("_first_classes", None)


def tables(model: Values) -> bool:
    """Convert a model whose arrays are loaded. Return whether it now lacks its rows' checksums.

    Version 1 had one checksum for all vectors, which also marked a model that it had trained.
    """
    debiasing = model["debiasing"]
    if debiasing["format_version"] >= 2:
        return False
    checksum = debiasing.pop("checksum", None)
    debiasing["format_version"] = 2
    if checksum is not None:
        debiasing["backlog"] = {"first_new_row": len(model["wv"].vectors)}
    before: Any = model["vectors_before_edit"]
    if before is None:
        return False
    if zlib.crc32(np.ascontiguousarray(model["wv"].vectors[: len(before)]).data) != checksum:
        model["vectors_before_edit"] = None  # the program has changed the vectors since
    return model["vectors_before_edit"] is not None
