"""The table of post-hoc methods. It imports no numpy, since `--help` lists them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    module: str  # in this package; its `fit(vectors, words, k)` gives an `Edit`
    summary: str  # for a reader of the report
    takes_names: bool = False  # `fit` then also has the argument `names`
    learns: bool = False  # from the debiased words, so it needs enough of them
    erases: bool = False  # the attribute, even from words that should keep it
    k_counts_directions: bool = True  # so it takes a sweep's --k
    in_sweeps: bool = False  # without being asked for
    sweep_ks: str | None = None  # the option that lists the values of k to compare
    if_direct_bias_rises: str | None = None  # why that can happen


METHODS = {
    "pca": Method(
        "pca",
        "PCA removal takes the pairs' first k principal components out of every word, even out of "
        "those that should keep the attribute.",
        in_sweeps=True,
        erases=True,
        sweep_ks="pca_ks",
    ),
    "hard": Method(
        "hard",
        "Hard debiasing projects the bias direction out of neutral words, and makes paired words "
        "symmetric.",
        takes_names=True,
        in_sweeps=True,
    ),
    "leace": Method(
        "leace",
        "LEACE makes the least change after which no linear reader can tell how words leant.",
        learns=True,
        if_direct_bias_rises="LEACE gives all words the same leaning, their mean, and not none. "
        "Weakly trained vectors share a large offset, so that mean can exceed a typical word's "
        "leaning. Follow it with hard debiasing.",
    ),
    "inlp": Method(
        "inlp",
        "INLP trains a classifier of how words lean, projects its direction out, and repeats.",
        k_counts_directions=False,
        learns=True,
    ),
    "double-hard": Method(
        "double_hard",
        "Double-Hard removes a component that carries word frequency, then debiases as hard does.",
        takes_names=True,
        learns=True,
    ),
    "blind": Method(
        "blind",
        "Blinding gives paired words, such as he and she, one vector, and takes the attribute from "
        "all other words, first names too.",
        erases=True,
    ),
}
