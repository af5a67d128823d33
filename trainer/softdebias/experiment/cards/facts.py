"""What a command knows of the vectors that it writes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from softdebias.config import HUB
from softdebias.config.options import OPTIONS, flags_of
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

    @property
    def lost_its_direction(self) -> bool:
        """Whether the edit took the direction from every word, so that only a baseline shows it."""
        score = self.variant.scores.get("direct_bias")
        return score is not None and score.note == REMOVED


def facts_in(results: Results, variant: Variant) -> CardFacts:
    """Gather the facts for the card of one variant from a run's results."""
    runs = {run.name: run for run in results.variants if run.seed == variant.seed}
    first = next((run for run in results.variants if run.name == variant.baseline), None)
    given = (run for run in runs.values() if run.is_untouched and run.baseline == variant.baseline)
    before = next(given, None) or runs.get(variant.baseline) or first
    named = variant.source or results.config.get("init") or (before and before.source)
    config = results.config
    inputs = list(map(short_name, results.inputs))
    corpus = None
    limits = []
    if text := results.corpus:
        corpus = CorpusSummary(inputs, text.tokens_kept, text.sha256)
        if TASK_IN_THE_CORPUS in results.warnings:
            limits.append(TASK_IN_THE_CORPUS)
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
            *inputs_of(results, short_name),
            *short_flags(options_to_repeat(results)),
        ],
        config,
        results.attribute,
        results.source_named(named) if named else None,
        before.name if before and before is not variant else None,
        before.scores if before and before is not variant else {},
        corpus,
        limits,
    )


def short_flags(values: Mapping[str, Any], named: Callable[[str], str] | None = None) -> list[str]:
    """Return the options as flags, with paths shortened by `named` or else by `short_name`."""
    name_of = named or short_name

    def short(key: str, value: Any) -> Any:
        if value is None or not (key == "labels_from" or (key in OPTIONS and OPTIONS[key].is_path)):
            return value
        return name_of(value) if isinstance(value, str) else list(map(name_of, value))

    return flags_of({key: short(key, value) for key, value in values.items()})


def short_name(name: str) -> str:
    """Return a path relative to the working folder, or only its last part if it is elsewhere.

    A card gets published, so it must not show other folders. A name on the Hub stays as it is.
    """
    if name.startswith(HUB) or not name:
        return name
    path = Path(name).absolute()
    is_below = path.is_relative_to(Path.cwd()) and ".." not in path.parts
    return path.relative_to(Path.cwd()).as_posix() if is_below else PurePath(name).name
