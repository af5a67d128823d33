"""Give each method its colour, and each variant its marker."""

from collections import Counter
from typing import Any
from zlib import crc32

from softdebias.results import Results, Variant
from softdebias.variant_names import Step, chain_name

MARKERS = "o^v<>sDPX*ph"
# Each method has a colour and the marker of its first variant. The first seven colours are Okabe
# and Ito's, and the rest are Paul Tol's. Both chose theirs for colour-blind readers.
_METHODS = {
    "baseline": ("#000000", "o"),
    "penalty": ("#0072B2", "^"),
    "thorough": ("#009E73", "D"),
    "hard": ("#D55E00", "s"),
    "hard-names": ("#E69F00", "D"),
    "neutralize": ("#CC79A7", "o"),
    "pca": ("#56B4E9", "^"),
    "blind": ("#882255", "p"),
    "untouched": ("#777777", "s"),
    "leace": ("#332288", "h"),
    "inlp": ("#999933", "P"),
    "double-hard": ("#663333", "v"),
    "double-hard-names": ("#CC6677", "<"),
}
_SPARE = ("#AA4499", "#117733", "#997700", "#EE3377", "#225555", "#6699CC", "#CC3311", "#44BB99")


def look(index: int) -> dict[str, Any]:
    """Return the colour and marker of a series that is no method, as arguments for `plot`."""
    return {"color": _SPARE[index % len(_SPARE)], "marker": MARKERS[index % len(MARKERS)]}


def variant_looks(results: Results) -> dict[str, dict[str, Any]]:
    """Return each variant's mark, the same in every figure. Edits after training are hollow."""
    variants = {variant.name: variant for variant in results.variants}
    methods = _METHODS | _spare_looks({method_of(variant) for variant in variants.values()})
    seen = Counter[str]()
    looks = {}
    for name, variant in variants.items():
        method = method_of(variant)
        colour, first = methods[method]
        marker = MARKERS[(MARKERS.index(first) + seen[method]) % len(MARKERS)]
        seen[method] += 1
        looks[name] = {"color": colour, "marker": marker}
        if variant.is_posthoc:
            looks[name]["markerfacecolor"] = "none"
    return looks


def method_of(variant: Variant) -> str:
    """Name a variant's method, which leaves out its lambda, its k and its other numbers."""
    if variant.is_untouched:
        return "untouched"
    if variant.is_baseline:
        return "baseline"
    if variant.is_posthoc:
        return chain_name([Step(step.method, step.names) for step in variant.steps])
    if not variant.is_trained:
        return f"given {variant.name}"
    if variant.is_thorough:
        return "thorough"
    return " ".join(["penalty", *filter(None, [variant.penalty]), *sorted(variant.options)])


def _spare_looks(methods: set[str]) -> dict[str, tuple[str, str]]:
    """Choose a look for each method that has none.

    Its name decides, so it is the same in every run, unless another method of the run has taken it.
    """
    looks: dict[str, tuple[str, str]] = {}
    for method in sorted(methods - _METHODS.keys()):
        number = crc32(method.encode(errors="replace"))
        taken = Counter(colour for colour, _ in looks.values())
        start = number % len(_SPARE)
        colour = min(_SPARE[start:] + _SPARE[:start], key=taken.__getitem__)
        looks[method] = colour, MARKERS[(number // len(_SPARE)) % len(MARKERS)]
    return looks
