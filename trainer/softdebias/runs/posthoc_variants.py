"""Scoring post-hoc methods on a baseline."""

from collections.abc import Iterator, Sequence

import msgspec

from softdebias.errors import InputError
from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix
from softdebias.notices import warn
from softdebias.posthoc.chains import steps_of
from softdebias.posthoc.edit import fit_method
from softdebias.results import Variant
from softdebias.wordsets.wordset import WordSet


def require_names(chains: Sequence[str], wordset: WordSet) -> None:
    for chain in chains:
        if not wordset.names and any(step.names for step in steps_of(chain)):
            raise InputError("--posthoc", f"{chain} needs a word set with `names`. Add them.")


def posthoc_variants(
    chains: Sequence[str],
    record: Variant,
    vectors: Matrix,
    baseline: Space,
    labels: Space | None,
    evaluator: Evaluator,
    riders: Matrix | None = None,
) -> Iterator[tuple[Variant, Space, Matrix | None]]:
    """`record`, `vectors` and `riders` are the baseline's. Each variant comes with its riders."""
    words = baseline.whole.words
    for chain in chains:
        edited, its_riders, steps = vectors, riders, steps_of(chain)
        try:
            for step in steps:
                k = step.k or (record.k if step.takes_the_runs_k else None)
                edit = fit_method(step.method, edited, words, k, step.names)
                edited = edit.apply(edited, words, keep_lengths=True)  # as `debias` does
                if its_riders is not None:
                    its_riders = edit.apply(its_riders, keep_lengths=True)
        except InputError as error:
            warn(f"{chain}{record.suffix} is left out. {error}")
            continue
        space = Space(edited, words).cut_like(baseline)
        variant = Variant(
            name=chain + record.suffix,
            method="+".join(step.method for step in steps),
            seed=record.seed,
            k=k,
            baseline=record.name,
            settings=record.settings,
            **msgspec.structs.asdict(evaluator.evaluate(space, baseline, labels)),
        )
        yield variant, space, its_riders
