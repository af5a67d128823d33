"""A program's own model of texts, such as a SentenceTransformer, of which only `encode` is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.notices import progress_bar

BATCH = 256  # texts


@runtime_checkable
class Encodes(Protocol):
    """Any object that turns a list of texts into a vector for each."""

    def encode(self, texts: list[str], /) -> Any:
        """Return the vectors as an array, a tensor or a list of rows."""


@dataclass(frozen=True, eq=False)
class OutsideEncoder:
    """A program's model, whose vectors are fetched in batches and checked."""

    name: str
    model: Encodes
    progress: bool

    def encode(self, texts: Sequence[str]) -> Matrix:
        """Return the vectors of these texts, as [text, dim]."""
        batches = []
        is_shown = self.progress and len(texts) > BATCH
        looks = {"desc": f"encoding with {self.name}", "unit": " texts", "leave": False}
        with progress_bar(is_shown, total=len(texts), delay=0, **looks) as bar:
            for start in range(0, len(texts), BATCH):
                batches.append(self._batch(list(texts[start : start + BATCH])))
                bar.update(len(batches[-1]))
        if len({batch.shape[1] for batch in batches}) > 1:
            raise self._refusal("vectors of different lengths")
        return np.concatenate(batches)

    def _batch(self, texts: list[str]) -> Matrix:
        given = self.model.encode(texts)
        try:
            # A tensor may be on a GPU, track gradients, or have a type that numpy lacks.
            rows = given.detach().float().cpu() if hasattr(given, "detach") else given
            vectors = np.asarray(rows).astype(np.float32)
        except (TypeError, ValueError):
            raise self._refusal(f"a {type(given).__name__} that is no table of numbers") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise self._refusal(f"the shape {vectors.shape} for {len(texts)} texts")
        if not np.isfinite(vectors).all():
            raise self._refusal("numbers that are not finite")
        return vectors

    def _refusal(self, given: str) -> InputError:
        mend = "It must return one vector of numbers for each text of a list."
        return InputError(self.name, f"its `encode` gave {given}. {mend}")
