"""Whether the pairs agree on a direction."""

import numpy as np

from softdebias.errors import InputError
from softdebias.evaluation.space import ZERO, Space
from softdebias.geometry.subspace import fit_subspace, group_deviations, overlap, project_out, unit
from softdebias.notices import warn
from softdebias.results import Score, undefined
from softdebias.wordsets.direction import group_weights
from softdebias.wordsets.loading import load_wordset
from softdebias.wordsets.wordset import GROUP_KEYS

NO_DIRECTION = "the pairs' words have the same vectors, so there is no direction"
RESAMPLES = 200
FIRM_DIRECTION = 0.6
RELIABLE_GROUPS = 10
# A pair is reversed, and not just noisy, when it is this far against the other pairs.
REVERSED_COSINE = -0.3


def direction_firmness(space: Space) -> Score:
    """The cosine with the direction that 95% of bootstrap resamples of the pairs reach."""
    groups = space.units[space.words.direction_groups]
    weights = group_weights(groups, space.words)
    groups = groups[weights > 0]
    weights = weights[weights > 0]
    if len(groups) < 2:
        return undefined("one pair cannot be resampled")
    resamples = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    bases = (
        fit_subspace(groups[drawn], weights[drawn]).top(space.words.rank) for drawn in resamples
    )
    cosine = float(np.quantile([overlap(basis, space.basis) for basis in bases], 0.05))
    # Equalized pairs differ along the direction alone.
    equalized = np.abs(project_out(group_deviations(groups), space.basis)).max() < ZERO
    return Score(cosine, by_construction=bool(equalized))


def require_direction(name: str, space: Space) -> None:
    if not space.has_direction:
        raise InputError(name, f"{NO_DIRECTION}. Use the vectors from before any debiasing.")
    warn_of_a_weak_direction(name, space)


def warn_of_a_weak_direction(name: str, space: Space) -> None:
    if not space.has_direction:
        return
    if space.words.rank == 1:
        _warn_of_reversed_pairs(space)
    coverage = space.words.coverage["definitional"]
    if coverage.found < min(RELIABLE_GROUPS, coverage.listed):
        warn(
            f"Only {coverage.found} of the {coverage.listed} definitional pairs are in the "
            "vocabulary, so the direction is a rough one."
        )
    firmness = direction_firmness(space).value
    if firmness is not None and firmness < FIRM_DIRECTION:
        warn(
            f"{name}: the direction is not firm. One resample of the pairs in twenty has a cosine "
            f"under {firmness:.2f} with it. More text or more pairs would help."
        )


def _warn_of_reversed_pairs(space: Space) -> None:
    words, known = space.words, load_wordset()
    checked = set(known.definitional + known.equalize + known.control)
    for title in GROUP_KEYS:
        pairs = getattr(words, title)
        cosines = unit(group_deviations(space.units[pairs])[:, 0]) @ space.basis[0]
        for rows in pairs[cosines < REVERSED_COSINE]:
            pair = tuple(words.vocabulary.words[row] for row in rows)
            if pair not in checked or words.wordset.definitional != known.definitional:
                warn(
                    f"The `{title}` pair {'/'.join(pair)} points against the others. If it is "
                    "listed the wrong way round, swap its words."
                )
