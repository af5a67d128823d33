"""What a command knows of the vectors that it writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from softdebias.experiment.cards.paths import as_argument, paths_in, short_flags, short_name
from softdebias.metrics.direct import REMOVED
from softdebias.results import (
    AttributeNames,
    CorpusSummary,
    Results,
    Scores,
    Source,
    Variant,
)
from softdebias.verdict.advice import inputs_of, options_to_repeat

TASK_IN_THE_CORPUS = "The task's texts were also trained on, which flatters its scores."


@dataclass(frozen=True)
class CardFacts:
    """What a card says about its vectors: their origin, and their scores before and after."""

    variant: Variant  # holds the scores after debiasing
    command: list[str]
    config: Mapping[str, Any]
    attribute: AttributeNames
    source: Source | None
    before_name: str | None
    before: Scores
    corpus: CorpusSummary | None = None
    limits: list[str] = field(default_factory=list)  # caveats that come from the run
    warnings: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # those that a warning may name
    class_field: AttributeNames | None = None  # of the corpus's records
    lacks_its_task: bool = False  # the run had one, whose scores are not of these vectors

    @property
    def debiased(self) -> list[AttributeNames]:
        """The attributes that the variant's method acted on."""
        variant = self.variant
        levers = set(variant.options)
        found = []
        if self.class_field and "conditional" in levers:
            levers.remove("conditional")
            found.append(self.class_field)
        is_named = any(one.name.casefold() == self.attribute.name.casefold() for one in found)
        if (variant.is_posthoc or variant.lambda_ or levers) and not is_named:
            found.append(AttributeNames(self.attribute.name, self.attribute.classes))
        return found

    @property
    def lost_its_direction(self) -> bool:
        """Whether the edit took the direction from every word, so that only a baseline shows it."""
        score = self.variant.scores.get("direct_bias")
        return score is not None and score.note == REMOVED


def before_in(results: Results, variant: Variant) -> Variant | None:
    """Return what a variant is set against: the untouched vectors, or else its baseline."""
    runs = {run.name: run for run in results.variants if run.seed == variant.seed}
    first = next((run for run in results.variants if run.name == variant.baseline), None)
    given = (run for run in runs.values() if run.is_untouched and run.baseline == variant.baseline)
    before = next(given, None) or runs.get(variant.baseline) or first
    return None if before is variant else before


def facts_in(results: Results, variant: Variant) -> CardFacts:
    """Gather the facts for the card of one variant from a run's results."""
    before = before_in(results, variant)
    named = variant.source or results.config.get("init") or (before and before.source)
    config = results.config
    inputs = list(map(short_name, results.inputs))
    corpus = None
    class_field = None
    limits = []
    if text := results.corpus:
        corpus = CorpusSummary(inputs, text.tokens_kept, text.sha256)
        if results.class_field:
            class_field = AttributeNames(results.class_field, tuple(text.classes))
    if results.started_by:
        limits.append(f"Release {results.started_by} did some or all of the training.")
    if results.verdict:
        count = len(results.verdict.standings)
        limits.append(
            f"It is one of {count} variants. If these scores chose it, they flatter it a little."
        )
    return CardFacts(
        variant,
        [
            results.command,
            *inputs_of(results, lambda name: as_argument(short_name(name))),
            *short_flags(options_to_repeat(results)),
        ],
        config,
        results.attribute,
        next((source for source in results.sources if source.name == named), None),
        before.name if before else None,
        before.scores if before else {},
        corpus,
        limits,
        results.warnings,
        [
            results.folder,
            *results.inputs,
            *(one.name for one in results.sources),
            *paths_in(config),
        ],
        class_field,
    )
