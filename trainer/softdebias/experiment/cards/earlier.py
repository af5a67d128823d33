"""Measuring, on new vectors, what is left of the debiasings that their source had been through."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from softdebias.attribute.matching import require_words
from softdebias.config import WORD_SETS
from softdebias.config.loading import load_config
from softdebias.embedding.embedding import Embedding
from softdebias.errors import InputError
from softdebias.experiment.cards.check import (
    TASK_KEYS,
    WORD_KEYS,
    Check,
    check_of,
    holds_a_direct_bias,
    without_direct_biases,
)
from softdebias.experiment.cards.measuring import attributes_of, card_scores, main_scores
from softdebias.experiment.chosen import chosen_tests, chosen_wordset
from softdebias.experiment.sources import chosen_source, has_weights
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.space import Space
from softdebias.results import AttributeNames, EarlierStep, Scores


def measured_again(
    step: EarlierStep, path: Path, embedding: Embedding, token_options: dict[str, Any]
) -> tuple[EarlierStep, Check | None]:
    """Return the step with the scores of the vectors at `path`, and the check that holds them."""
    baseline = None
    if step.lost_its_direction and has_weights(step.source_name or "", step.source_sha256):
        baseline = step.source_name
    for options in _ways_to_score(step):
        with suppress(InputError, OSError):
            after = main_scores(_scores(step, str(path), embedding, options, baseline))
            break
    else:
        return replace(step, after={}, check=None), None
    if step.lost_its_direction and not baseline:
        after = without_direct_biases(after)
    options |= token_options if "task" in options else {}
    dim = embedding.vectors.shape[1]
    check = check_of(after, step.before, step.attribute, step.debiased, dim, options)
    if check and baseline and holds_a_direct_bias(check):
        check.options["baseline"] = baseline
    measured = replace(
        step,
        after=after,
        attribute_of=attributes_of(after, step.attribute.name, options),
        check=check.command(path) if check else None,
    )
    return measured, check


def _ways_to_score(step: EarlierStep) -> Iterator[dict[str, Any]]:
    """Yield the step's own options, and then the same without its task, whose file may be gone."""
    if step.options is None:
        yield from ({"words": name} for name in WORD_SETS)
        return
    for keys in ((*WORD_KEYS, *TASK_KEYS), WORD_KEYS):
        yield {key: value for key, value in step.options.items() if key in keys}


def _scores(
    step: EarlierStep,
    name: str,
    embedding: Embedding,
    options: dict[str, Any],
    baseline: str | None,
) -> Scores:
    config = load_config(flags=options)
    wordset = chosen_wordset(config)
    found = AttributeNames.of(wordset)
    if (found.name, found.classes) != (step.attribute.name, step.attribute.classes):
        raise InputError(name, f"this word set is not of {step.attribute.name}.")
    known = embedding.for_scoring(wordset.all_words, name, "stay zero")
    words = require_words(wordset, known.vocabulary, name)
    space = None
    if baseline:
        before = chosen_source(baseline, config).load_for_scoring(wordset.all_words)
        space = Space.of(before, require_words(wordset, before.vocabulary, baseline))
    return card_scores(embedding, name, words, Evaluator(words, chosen_tests(config)), space)
