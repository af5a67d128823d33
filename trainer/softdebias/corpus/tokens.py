"""A tokenised corpus."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from softdebias.words.vocabulary import Vocabulary


Tokens = NDArray[np.int32]

# Stands between documents in a token array. No context window crosses it.
BOUNDARY = -1


@dataclass(frozen=True)
class ClassSize:
    """Says how much of a corpus has one class."""

    documents: int
    tokens: int


@dataclass(frozen=True)
class CorpusFacts:
    """Holds the figures that identify and describe a corpus in a run's records."""

    sha256: str  # of the tokens, so the same text has the same one in any file format
    tokens_read: int
    tokens_kept: int  # of words that reach the minimum count
    tokens_held_out: int
    vocabulary_size: int
    classes: dict[str, ClassSize] = field(default_factory=dict)  # by label, the largest first


@dataclass(frozen=True)
class Finding:
    """Describes a sign that the text is not ready for training."""

    problem: str
    example: str  # quotes the text, so it must stay out of results
    spoils_vectors: bool


@dataclass(frozen=True)
class Corpus:
    """Holds a text as vocabulary rows, with `BOUNDARY` between its documents."""

    vocabulary: Vocabulary
    counts: NDArray[np.int64]  # in `tokens`, by row
    tokens: Tokens
    held_out: Tokens
    facts: CorpusFacts
    labels: NDArray[np.uint8] | None = None  # each token's place in `facts.classes`, from 1, or 0
    description: tuple[str, ...] = ()  # sentences that say what was read
    findings: tuple[Finding, ...] = ()
