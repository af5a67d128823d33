"""Estimate whether each option of --vary changed the scores."""

from dataclasses import dataclass
from typing import Any

from softdebias.config.options import LEVERS_OFF
from softdebias.results import Results, Variant
from softdebias.verdict.samples import Estimate, Sample, mean_of
from softdebias.verdict.standings import Ranking
from softdebias.verdict.variant_runs import PLANTED, VariantRuns


@dataclass(frozen=True)
class Effect:
    """The change in scores from one value of an option, against its first, with all else equal."""

    option: str
    value: Any
    reference: Any
    pairs: int  # how many pairs of trained variants differ in this option alone
    changes: dict[str, Estimate]  # by score, and "quality" for the quality tests together


def effects(results: Results) -> list[Effect]:
    """Return the effect of each value of each varied option, except the option's first value."""
    ranking = Ranking(results, results.config["quality_budget"])
    trained = [row for row in ranking.rows.values() if row.first.is_trained]
    found = []
    for option, (reference, *others) in results.config.get("vary", {}).items():
        for value in others:
            pairs = [
                (row, other)
                for row in trained
                for other in trained
                if _options(row.first, results) == _options(other.first, results) | {option: value}
                and _options(other.first, results)[option] == reference
            ]
            if changes := _changes(ranking, pairs):
                found.append(Effect(option, value, reference, len(pairs), changes))
    return found


def _options(variant: Variant, results: Results) -> dict[str, Any]:
    usual = {key: results.config.get(key) for key in results.config["vary"]} | LEVERS_OFF
    return (
        usual
        | variant.options
        | variant.settings
        | {"lambda": variant.lambda_, "penalty": variant.penalty}
    )


def _changes(ranking: Ranking, pairs: list[tuple[VariantRuns, VariantRuns]]) -> dict[str, Estimate]:
    def change(key: str) -> Sample | None:
        samples = [(ranking.sample(row, key), ranking.sample(other, key)) for row, other in pairs]
        differences = [ours - theirs for ours, theirs in samples if ours and theirs]
        return mean_of(differences) if differences else None

    changes = {key: change(key) for key in (PLANTED, ranking.task.bias)}
    if of_tests := [sample for key in ranking.quality_tests if (sample := change(key))]:
        changes["quality"] = mean_of(of_tests)
    return {key: sample.estimate() for key, sample in changes.items() if sample}
