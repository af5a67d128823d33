"""The table of post-hoc methods."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from softdebias.attribute.matching import MatchedWords
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.methods.own import own_functions
from softdebias.methods.posthoc import (
    blind,
    double_hard,
    hard,
    inlp,
    leace,
    neutralize,
    own_edit,
    pca,
)
from softdebias.methods.posthoc.edit import Edit
from softdebias.results import Variant

MIN_FITTING_WORDS = 30

Fit = Callable[[Matrix, MatchedWords, int | None], Edit]  # takes the vectors, their words and k


@dataclass(frozen=True)
class Method:
    """One post-hoc method: how to fit it, and how sweeps and reports treat it."""

    fit: Fit
    summary: str  # for a reader of the report
    fit_with_names: Fit | None = None  # a fit that also removes the first names' direction
    learns: bool = False  # it learns from the debiased words, so it needs enough of them
    erases: bool = False  # it erases the attribute even from words that should keep it
    k_counts_directions: bool = True  # its k is a number of directions, so a sweep's --k applies
    in_sweeps: bool = False  # a sweep includes it by default
    is_swept_over_k: bool = False  # it is compared at each of --pca-ks
    if_direct_bias_rises: str | None = None  # explains to the reader why direct bias can rise


METHODS = {
    "pca": Method(
        pca.fit,
        "PCA removal takes the pairs' first k principal components out of every word, even out of "
        "those that should keep the attribute.",
        in_sweeps=True,
        erases=True,
        is_swept_over_k=True,
    ),
    "hard": Method(
        hard.fit,
        "Hard debiasing projects the bias direction out of neutral words, and makes paired words "
        "symmetric.",
        fit_with_names=partial(hard.fit, names=True),
        in_sweeps=True,
    ),
    "neutralize": Method(
        neutralize.fit,
        "Neutralizing projects the directions of the word set's pairs, and of any pronouns, out of "
        "neutral words. If the set lists names, it takes what else sets them apart out of all "
        "words. It equalizes no pair.",
        in_sweeps=True,
    ),
    "leace": Method(
        leace.fit,
        "LEACE makes the least change after which no linear reader can tell how words leant.",
        learns=True,
        if_direct_bias_rises="LEACE gives all words the same leaning, their mean, and not none. "
        "Weakly trained vectors share a large offset, so that mean can exceed a typical word's "
        "leaning. Follow it with hard debiasing.",
    ),
    "inlp": Method(
        inlp.fit,
        "INLP trains a classifier of how words lean, projects its direction out, and repeats.",
        k_counts_directions=False,
        learns=True,
    ),
    "double-hard": Method(
        double_hard.fit,
        "Double-Hard removes a component that carries word frequency, then debiases as hard does.",
        fit_with_names=partial(double_hard.fit, names=True),
        learns=True,
    ),
    "blind": Method(
        blind.fit,
        "Blinding takes the attribute from every word, even from any names that the word set "
        "lists, and gives one vector to those of its paired words that otherwise mean the same.",
        erases=True,
    ),
}


OWN_SUMMARY = "The user's own function."


def all_methods() -> dict[str, Method]:
    """Return the built-in methods by name, with any edits that the user passed to this call."""
    own = own_functions().edits.items()
    return METHODS | {
        name: Method(partial(own_edit.fit, name, one), OWN_SUMMARY) for name, one in own
    }


def fit_method(
    name: str, vectors: Matrix, words: MatchedWords, k: int | None = None, names: bool = False
) -> Edit:
    """Fit the method called `name`. Rows beyond the vocabulary of `words` are ignored."""
    method = all_methods()[name]
    if not words.has_pairs:
        raise InputError(name, "the vocabulary lacks the word set's pairs.")
    if method.learns and words.debiased.sum() < MIN_FITTING_WORDS:
        problem = f"this learns from the words to debias, and needs {MIN_FITTING_WORDS} of them"
        raise InputError(name, f"{problem}. Use more of the vectors, or the method hard.")
    fit = method.fit_with_names if names and method.fit_with_names else method.fit
    return fit(vectors[: len(words.vocabulary)], words, k)


def erases_the_attribute(variant: Variant) -> bool:
    """Return whether `variant` removes the attribute even from words that should keep it."""
    steps = [*(step.method for step in variant.steps), *variant.options]
    return any(METHODS[step].erases for step in steps if step in METHODS)
