"""The records that commands give. Every table and figure is a view of one."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from platform import python_version
from typing import Any

import msgspec

from softdebias.corpus.tokens import CorpusFacts
from softdebias.wordsets.matching import Coverage

FORMAT_VERSION = 1
BASELINE = "lambda-0"
HARD = "hard"


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    value: float | None
    note: str | None = None  # always there when the value is undefined
    by_construction: bool = False
    shared_evidence: bool = False  # the method was given the classes that the test planted by


Scores = dict[str, Score]


def undefined(reason: str) -> Score:
    return Score(None, reason)


EDITED = undefined("vectors edited after training have no matching context vectors")


class Point(msgspec.Struct, frozen=True):
    """One moment of a training's curves."""

    tokens_seen: int
    values: dict[str, float]


class WordScore(msgspec.Struct, frozen=True, omit_defaults=True):
    bias: float  # the cosine with the first direction: positive towards the pairs' first words
    displacement: float | None = None


class MovedWord(msgspec.Struct, frozen=True):
    word: str
    displacement: float
    neighbours_before: list[str]
    neighbours_after: list[str]


class Evaluation(msgspec.Struct, kw_only=True, omit_defaults=True):
    scores: Scores
    words: dict[str, WordScore] = {}
    moved_most: list[MovedWord] = []
    explained_variance: list[float] = []

    def value(self, key: str) -> float | None:
        return self.scores[key].value if key in self.scores else None


class Variant(Evaluation, kw_only=True, rename={"lambda_": "lambda"}):
    name: str
    method: str  # "soft" for trained variants, the baseline included
    seed: int
    lambda_: float | None = None
    k: int | None = None
    vectors: str | None = None  # relative to the run's folder
    tokens_trained: int | None = None
    training_seconds: float | None = None
    options: dict[str, float] = {}  # the settings, besides lambda, that a sweep varied

    @property
    def is_soft_debiased(self) -> bool:
        return self.method == "soft" and self.name != BASELINE


class Results(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    command: str
    versions: dict[str, str]
    config: dict[str, Any]
    inputs: list[str]  # the corpus as it was named
    corpus: CorpusFacts
    classes: int  # of the attribute: 2 for pairs
    coverage: dict[str, Coverage]
    variants: list[Variant] = []
    # Baselines of other seeds, each scored against the baseline of the seed before it.
    noise_floor: list[Variant] = []
    # The WEAT families that equalizing nearly forces. The default is the built-in word set's.
    paired_families: list[str] = msgspec.field(default_factory=lambda: ["terms"])
    warnings: list[str] = []


class Assessment(msgspec.Struct, kw_only=True):
    """What `evaluate` reports."""

    format_version: int = FORMAT_VERSION
    versions: dict[str, str]
    source: str
    baseline_source: str | None
    vocabulary_size: int
    classes: int
    coverage: dict[str, Coverage]
    vectors: Evaluation
    baseline: Evaluation | None
    warnings: list[str]


class Removal(msgspec.Struct):
    k: int
    scores: Scores


class StudiedEmbedding(msgspec.Struct, kw_only=True):
    name: str
    source: str
    sha256: str  # of the unit vectors
    vocabulary_size: int
    dim: int
    coverage: dict[str, Coverage]
    explained_variance: list[float]
    cumulative: list[Removal]  # components 1 to k, from k = 0
    single: list[Removal]  # component k alone

    def explained_share(self, kind: str, k: int) -> float:
        return sum(self.explained_variance[0 if kind == "cumulative" else k - 1 : k])


class Study(msgspec.Struct, kw_only=True):
    """What `analyze` reports."""

    format_version: int = FORMAT_VERSION
    versions: dict[str, str]
    config: dict[str, Any]
    embeddings: list[StudiedEmbedding]
    warnings: list[str]


def versions() -> dict[str, str]:
    found = {"python": python_version()}
    for package in ("softdebias", "torch", "numpy", "numba", "scipy", "scikit-learn", "gensim"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def to_json(record: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"
