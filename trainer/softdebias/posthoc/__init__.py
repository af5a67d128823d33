"""The table of post-hoc methods. It imports no numpy, since `--help` lists them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    module: str  # in this package; its `fit(vectors, words, k)` gives an `Edit`
    takes_names: bool = False  # `fit` then also has the argument `names`
    learns: bool = False  # from the debiased words, so it needs enough of them
    in_sweeps: bool = False
    sweep_ks: str | None = None  # the option that lists the values of k to compare


METHODS = {
    "pca": Method("pca", in_sweeps=True, sweep_ks="pca_ks"),
    "hard": Method("hard", takes_names=True, in_sweeps=True),
    "leace": Method("leace", learns=True),
    "inlp": Method("inlp", learns=True),
    "double-hard": Method("double_hard", takes_names=True, learns=True),
}
