"""The keyword arguments of `train` and `sweep`, for type checkers. The config checks the values."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

PathName = str | PathLike[str]


class SharedOptions(TypedDict, total=False):
    epochs: int
    dim: int
    seed: int
    threads: int | None
    device: str
    words: PathName | None
    preset: Literal["plain", "thorough"]
    encoding: str | None
    text_field: str | None
    keep_case: bool
    pretokenized: bool
    window: int
    negatives: int
    subsample: float
    min_count: int
    learning_rate: float
    holdout: float
    warmup: float
    k: int | None
    after_warmup: Literal["continue", "restart"]
    direction: Literal["tracked", "frozen"]
    hold_pairs: bool
    reference: PathName | None
    decorrelation: float
    refit: bool
    swap: float
    swap_names: bool
    sembias: PathName | None


class TrainOptions(SharedOptions, total=False):
    lambda_: float


class SweepOptions(SharedOptions, total=False):
    lambdas: Sequence[float]
    seeds: int
    vary: Mapping[str, Sequence[float]]
    quality_budget: float
    pca_ks: Sequence[int]
