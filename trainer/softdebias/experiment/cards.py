"""The card that comes with written vectors: how they were made, and what was measured."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from msgspec.structs import replace

from softdebias.attribute.matching import MatchedWords
from softdebias.config import HUB, SCORES, WORDS
from softdebias.config.loading import typed_values
from softdebias.config.options import OPTIONS, TOKEN_OPTIONS, flags_of, options_of
from softdebias.embedding.credit import card_of, make_room_for_a_card
from softdebias.embedding.embedding import Embedding
from softdebias.errors import InputError, printable
from softdebias.io.reading import file_sha256
from softdebias.io.writing import exists_already, write_bytes
from softdebias.methods.posthoc.table import erases_the_attribute
from softdebias.metrics.space import Space
from softdebias.metrics.table import BIAS, QUALITY, TASK, metrics_of
from softdebias.report.card import card_page
from softdebias.report.describing import kind_of, task_opening
from softdebias.results import (
    UNTOUCHED,
    Attribute,
    Card,
    CorpusSummary,
    Results,
    Scores,
    Source,
    Variant,
    versions,
)
from softdebias.store.json_files import read_json, write_json
from softdebias.verdict.judging import too_small
from softdebias.verdict.standings import is_too_small
from softdebias.verdict.task_kinds import KINDS, digits_of

# What a check allows, for another machine's rounding: a share of a bias, and points of quality.
BIAS_SLACK = 0.05
QUALITY_SLACK = 0.005


@dataclass(frozen=True)
class Evidence:
    variant: Variant  # with the scores after
    command: list[str]
    config: Mapping[str, Any]
    attribute: Attribute
    source: Source | None
    before_name: str | None
    before: Scores
    corpus: CorpusSummary | None = None
    limits: list[str] = field(default_factory=list)  # those of the run


def evidence_in(results: Results, variant: Variant) -> Evidence:
    runs = {run.name: run for run in results.variants if run.seed == variant.seed}
    first = next((run for run in results.variants if run.name == variant.baseline), None)
    before = runs.get(UNTOUCHED + variant.suffix) or runs.get(variant.baseline) or first
    named = variant.source or results.config.get("init") or (before and before.source)
    config = results.config
    inputs = list(map(short_name, results.inputs))
    corpus = None
    limits = []
    if facts := results.corpus:
        corpus = CorpusSummary(inputs, facts.tokens_kept, facts.sha256)
        if is_too_small(facts, config):
            limits.append(f"The corpus {too_small(facts.tokens_kept)}.")
        if short_name(config.get("task", "")) in inputs:
            limits.append("The task's texts were also trained on, which flatters its scores.")
    if results.verdict:
        count = len(results.verdict.standings)
        limits.append(
            f"It is one of {count} variants. If these scores chose it, they flatter it a little."
        )
    typed = {
        k: v
        for k, v in typed_values(config, results.command).items()
        if k in options_of(results.command)
    }
    return Evidence(
        variant,
        [results.command, *inputs, *short_flags(typed)],
        config,
        results.attribute,
        results.source_named(named) if named else None,
        before.name if before and before is not variant else None,
        before.scores if before and before is not variant else {},
        corpus,
        limits,
    )


def write_card(path: Path, embedding: Embedding, words: MatchedWords, evidence: Evidence) -> Card:
    """For the vectors or the model that were just written to `path`."""
    weights = next(path.rglob("*.safetensors")) if path.is_dir() else path
    variant = evidence.variant
    after = _main(variant.scores)
    source = evidence.source
    seed = f", seed {variant.seed}" if evidence.corpus else ""
    card = Card(
        versions=versions(),
        name=printable(path.name),
        weights=printable(weights.name),
        sha256=file_sha256(weights),
        vocabulary_size=len(embedding.vocabulary),
        dim=embedding.vectors.shape[1],
        is_model=path.is_dir(),
        attribute=Attribute(evidence.attribute.name, evidence.attribute.classes),
        method=f"The method is {variant.name}{seed}. {kind_of(variant)}",
        command=printable(shlex.join(["softdebias", *evidence.command])),
        source=source and replace(source, name=short_name(source.name), location=None),
        corpus=evidence.corpus,
        task=task_opening(evidence.config) if "task" in evidence.config else None,
        before_name=evidence.before_name,
        before={key: score for key, score in _main(evidence.before).items() if key in after},
        after=after,
        limits=_limits(evidence),
        check=_check(path, embedding, words, evidence),
    )
    if path.is_dir() and not _is_ours(path):
        make_room_for_a_card(path)
    write_json(_record_of(path), card)
    write_bytes(card_of(path), card_page(card).encode())
    return card


def require_room_for_a_card(path: Path) -> None:
    """The card of vectors that were deleted gives way, unless someone has written in it."""
    if not _is_ours(path):
        for taken in filter(Path.exists, (card_of(path), _record_of(path))):
            if taken == card_of(path) or not _stored_card(path):
                raise exists_already(taken)


def short_flags(values: Mapping[str, Any]) -> list[str]:
    def short(key: str, value: Any) -> Any:
        if key not in OPTIONS or not OPTIONS[key].is_path or value is None:
            return value
        return short_name(value) if isinstance(value, str) else list(map(short_name, value))

    return flags_of({key: short(key, value) for key, value in values.items()})


def short_name(name: str) -> str:
    """A card gets published, so it shows no folder but those below the working one."""
    if name.startswith(HUB) or not name:
        return name
    path = Path(name).absolute()
    is_below = path.is_relative_to(Path.cwd()) and ".." not in path.parts
    return path.relative_to(Path.cwd()).as_posix() if is_below else PurePath(name).name


def _record_of(path: Path) -> Path:
    return path / "card.json" if path.is_dir() else card_of(path).with_suffix(".json")


def _stored_card(path: Path) -> Card | None:
    with suppress(InputError, OSError):
        return read_json(_record_of(path), Card)
    return None


def _is_ours(path: Path) -> bool:
    card = _stored_card(path)
    page = card_of(path)
    return bool(card and page.is_file() and page.read_bytes() == card_page(card).encode())


def _main(scores: Scores) -> Scores:
    keys = [metric.key for group in (TASK, BIAS, QUALITY) for metric in metrics_of(scores, group)]
    return {
        key: replace(scores[key], jackknife=())
        for key in keys
        if scores[key].value is not None and "_change" not in key
    }


def _limits(evidence: Evidence) -> list[str]:
    name = evidence.attribute.name
    limits = [f"Only {name} was treated, and only as far as the word set's lists show it."]
    if erases_the_attribute(evidence.variant):
        limits.append(f"The method erases {name} even from words that should keep it.")
    if "task" in evidence.config:
        limits.append(
            "The task's scores hold for its texts. Test again on those of your own system."
        )
    else:
        limits.append("No task was tested. Less bias in the vectors need not make a system fairer.")
    refit = "Whatever was fitted on other vectors, such as an index, must be fitted again."
    return [*limits, *evidence.limits, refit]


def _check(path: Path, embedding: Embedding, words: MatchedWords, evidence: Evidence) -> str | None:
    """The task's scores, or else the vectors' own, may not be worse than they are now."""
    value = evidence.variant.value
    options: dict[str, Any] = {}
    groups = [WORDS, SCORES]
    if kinds := [kind for kind in KINDS if value(kind.bias) is not None]:
        biases = [kind.bias for kind in kinds]
        quality = kinds[0].quality
    else:
        groups = [WORDS]
        biases = ["direct_bias"] * (value("direct_bias") is not None)
        quality = "wordsim353"
        if not _has_direction(embedding, words):
            # Only the source can show the direction that was removed.
            if not (evidence.source and evidence.source.location and not evidence.corpus):
                return None
            options["baseline"] = short_name(evidence.source.name)
    conditions = []
    for key in biases:
        limit = (value(key) or 0) * (1 + BIAS_SLACK) + 2 * 10 ** -digits_of(key)
        conditions.append(f"{key}<{limit:.{digits_of(key)}f}")
    if not conditions:
        return None
    if (score := value(quality)) is not None:
        conditions.append(f"{quality}>{score - QUALITY_SLACK:.3f}")
    taken = [key for key, option in OPTIONS.items() if option.group in groups]
    taken += TOKEN_OPTIONS * bool(kinds and not path.is_dir())
    typed = typed_values(evidence.config, evidence.command[0])
    options |= {
        key: typed[key] for key in taken if key in typed and key not in ("benchmark", "sembias")
    }
    required = [part for condition in conditions for part in ("--require", condition)]
    return printable(
        shlex.join(
            ["softdebias", "evaluate", short_name(str(path)), *required, *short_flags(options)]
        )
    )


def _has_direction(embedding: Embedding, words: MatchedWords) -> bool:
    return Space(embedding.vectors[: len(words.vocabulary)], words).has_direction
