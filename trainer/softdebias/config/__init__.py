"""Every option, with its default, its range and its help text."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

LEVERS_OFF: dict[str, Any] = {
    "decorrelation": 0.0,
    "refit": False,
    "swap": 0.0,
    "swap_names": False,
}
THOROUGH: dict[str, Any] = {"decorrelation": 100.0, "refit": True}

Weight = Annotated[float, Meta(ge=0, le=1e12)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]


def _help(text: str, **limits: Any) -> Meta:
    return Meta(description=text, **limits)


class Config(msgspec.Struct, frozen=True, kw_only=True, rename={"lambda_": "lambda"}):
    lambda_: Annotated[Weight, _help("weight of the bias penalty; 0 is plain skip-gram")] = 10.0
    lambdas: Annotated[
        tuple[Weight, ...], _help("penalty weights to compare; 0 is always added", min_length=1)
    ] = (0.1, 1.0, 10.0, 100.0)
    seeds: Annotated[Count, _help("how many seeds to run, counting up from --seed")] = 1
    epochs: Annotated[Count, _help("passes over the corpus")] = 5
    dim: Annotated[int, _help("dimensions of a word vector", ge=2, le=10_000)] = 100
    seed: Annotated[int, _help("random seed", ge=0, le=2**32 - 1)] = 0
    threads: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None, _help("CPU threads (default: all cores)")
    ] = None
    device: Annotated[
        str,
        _help("auto, cpu, cuda or cuda:N; auto takes a GPU", pattern=r"^(auto|cpu|cuda(:\d+)?)$"),
    ] = "auto"
    words: Annotated[str | None, _help("word-set file (default: English gender)")] = None

    preset: Annotated[
        Literal["plain", "thorough"], _help("thorough also cuts the bias that projection leaves")
    ] = "plain"

    encoding: Annotated[str | None, _help("the corpus's encoding (default: UTF-8)")] = None
    text_field: Annotated[str | None, _help("the text's field in JSONL, CSV or Parquet")] = None
    keep_case: Annotated[bool, _help("do not lower-case the corpus")] = False
    pretokenized: Annotated[bool, _help("split on spaces only, and keep the case")] = False

    window: Annotated[int, _help("context words on each side", ge=1, le=100)] = 5
    negatives: Annotated[int, _help("negative samples per context word", ge=1, le=100)] = 5
    subsample: Annotated[
        float, _help("frequency above which words are thinned out; 0 keeps all", ge=0, le=1)
    ] = 1e-3
    min_count: Annotated[Count, _help("drop words that occur less often")] = 5
    learning_rate: Annotated[
        float, _help("learning rate at the start; it falls linearly", gt=0, le=1e6)
    ] = 0.025
    holdout: Annotated[
        float, _help("share of the text kept for the held-out loss", ge=0, le=0.2)
    ] = 0.005

    warmup: Annotated[float, _help("share of training before the penalty", gt=0, lt=1)] = 0.25
    k: Annotated[
        Count | None, _help("directions in the bias subspace (default: 1 for word pairs)")
    ] = None
    after_warmup: Annotated[
        Literal["continue", "restart"], _help("go on from the warm-up, or start afresh")
    ] = "continue"
    direction: Annotated[
        Literal["tracked", "frozen"], _help("re-estimate the direction in training, or fix it")
    ] = "tracked"
    hold_pairs: Annotated[
        bool, _help("keep the pairs on a frozen direction; without this, training evades it")
    ] = True
    reference: Annotated[
        str | None, _help("take the starting direction from these vectors, of any dimension")
    ] = None

    decorrelation: Annotated[
        Weight, _help("weight of the penalty on what is left of the lambda 0 twin's leanings")
    ] = 0.0
    refit: Annotated[
        bool, _help("end with hard debiasing on the direction of the pairs and of first names")
    ] = False
    swap: Annotated[
        float, _help("share of documents in which paired words change places", ge=0, le=1)
    ] = 0.0
    swap_names: Annotated[bool, _help("swap first names too")] = False

    vary: Annotated[
        dict[str, tuple[Any, ...]],
        _help("also sweep decorrelation, refit, swap or swap_names, as in swap=0,0.5; repeatable"),
    ] = {}
    quality_budget: Annotated[
        float, _help("how far a quality score may drop in the recommended variant", ge=0, le=1)
    ] = 0.01
    pca_ks: Annotated[
        tuple[Count, ...], _help("numbers of components for post-hoc PCA removal")
    ] = (1, 2, 5, 10)
    sembias: Annotated[str | None, _help("also score the SemBias questions in this file")] = None
    exchange_every: Annotated[
        int, _help("under torchrun: tokens a rank reads between exchanges", ge=4096, le=10**8)
    ] = 500_000

    @property
    def levers(self) -> dict[str, float]:
        """The debiasing options beyond lambda that are switched on."""
        return {key: float(getattr(self, key)) for key in LEVERS_OFF if getattr(self, key)}
