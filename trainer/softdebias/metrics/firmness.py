"""How reliable the bias direction is: whether the pairs agree on it."""

from weakref import WeakKeyDictionary

import numpy as np

from softdebias.attribute.direction import group_weights, warn_of_contradicted_order
from softdebias.errors import InputError
from softdebias.geometry import group_deviations
from softdebias.metrics.space import ZERO, Space
from softdebias.notices import warn
from softdebias.results import Score, undefined

NO_DIRECTION = "there is no direction between the pairs' words, as after PCA removal or blind"
EQUALIZED = undefined("equalizing hides it, so it needs the vectors from before, as --baseline")
RESAMPLES = 200
FIRM_DIRECTION = 0.6
RELIABLE_GROUPS = 10
# A pair is reversed, and not just noisy, when it is this far against the other pairs.
REVERSED_COSINE = -0.3

_measured = WeakKeyDictionary[Space, Score]()  # every edit of a baseline asks for its firmness


def direction_firmness(space: Space) -> Score:
    """Return the cosine with the direction that 95% of bootstrap resamples of the pairs reach."""
    if space not in _measured:
        _measured[space] = _resampled(space)
    return _measured[space]


def _resampled(space: Space) -> Score:
    groups = space.units[space.words.direction_groups]
    weights = group_weights(space.units.__getitem__, space.words)
    groups = groups[weights > 0]
    weights = weights[weights > 0]
    if len(groups) < 2:
        return undefined("one pair cannot be resampled")
    if space.is_equalized:
        return EQUALIZED
    resamples = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    # A resample's components are those of its few deviations, so it is solved in their span.
    scaled = group_deviations(groups) * np.sqrt(weights)[:, None, None]  # [group, member, dim]
    span = np.linalg.svd(scaled.reshape(-1, scaled.shape[2]), full_matrices=False)[2]
    inside = scaled @ span.T  # [group, member, axis]
    moments = np.einsum("gma,gmb->gab", inside, inside)
    counts = np.stack([np.bincount(drawn, minlength=len(groups)) for drawn in resamples])
    axes = np.linalg.eigh(np.tensordot(counts, moments, 1))[1]  # [resample, axis, component]
    bases = axes[:, :, -space.words.direction_count :].transpose(0, 2, 1)
    cosines = np.linalg.svd(bases @ (span @ space.basis.T), compute_uv=False).min(axis=1)
    return Score(float(np.quantile(cosines.clip(max=1), 0.05)))


def require_direction(name: str, space: Space) -> None:
    """Refuse vectors that have no bias direction, and warn if theirs is weak."""
    if not space.has_direction:
        raise InputError(name, f"{NO_DIRECTION}. Use the vectors from before any debiasing.")
    warn_of_a_weak_direction(name, space)


def warn_of_a_weak_direction(name: str, space: Space, firmness: float | None = None) -> None:
    """Warn of reversed, identical or missing pairs, and of an unreliable direction.

    Pass `firmness` to judge by the value from before an edit.
    """
    if not space.has_direction:
        return
    words = space.words
    groups = np.concatenate([words.disjoint_groups(), words.control])
    warn_of_contradicted_order(space.units, words, space.class_directions, groups, REVERSED_COSINE)
    for group in groups[np.abs(group_deviations(space.units[groups])).max(axis=(1, 2)) < ZERO][:5]:
        warn(f"{name}: {words.title(group)} have the same vector, so they show no direction.")
    coverage = words.coverage["definitional"]
    if coverage.found < min(RELIABLE_GROUPS, coverage.listed):
        warn(
            f"Only {coverage.found} of the {coverage.listed} definitional pairs are in the "
            "vocabulary, so the direction is a rough one."
        )
    firmness = firmness or direction_firmness(space).value
    if firmness is not None and firmness < FIRM_DIRECTION:
        warn(f"{name}: the direction {unreliable(firmness)}", topic=("unreliable", name))


def unreliable(firmness: float) -> str:
    """Return the end of a warning that a direction of this firmness is unreliable."""
    return (
        "is unreliable: it changes a lot with the choice of word pairs (its firmness is "
        f"{firmness:.2f}, and should be {FIRM_DIRECTION}). More text or more pairs would help."
    )
