"""`evaluate`: scoring vectors from anywhere."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from softdebias.config import Config
from softdebias.embedding.reading import VectorSource
from softdebias.errors import printable
from softdebias.experiment.chosen import chosen_tests, chosen_wordset
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.loading import load_spaces
from softdebias.metrics.requirements import Condition
from softdebias.notices import collected_warnings, warn
from softdebias.results import Assessment, Evaluation, versions
from softdebias.threads import own_threads
from softdebias.words.vocabulary import Vocabulary, shared_words


def evaluate(
    source: VectorSource, before: VectorSource | None, config: Config, require: Sequence[str] = ()
) -> Assessment:
    """Score the source's vectors, and compare them with their baseline `before` if given.

    The conditions in `require`, such as `direct_bias<0.05`, are checked into the result.
    """
    conditions = list(map(Condition.parse, require))
    with collected_warnings() as warnings:
        wordset = chosen_wordset(config)
        tests = chosen_tests(config)
        space, baseline = load_spaces(source, before, wordset)
        if baseline and baseline.words is not space.words:
            _warn_of_other_words(space.words.vocabulary, baseline.words.vocabulary)
    words = space.words
    evaluator = Evaluator(words, dataclasses.replace(tests, reweights_all=True))
    with own_threads(config.threads):
        evaluation = _plain(evaluator.evaluate(space, baseline, may_be_rotated=True))
        earlier = _plain(evaluator.evaluate(baseline, labels=baseline)) if baseline else None
    return Assessment(
        versions=versions(),
        source=printable(source.name),
        baseline_source=printable(before.name) if before else None,
        vocabulary_size=len(words.vocabulary),
        classes=words.class_count,
        attribute=evaluator.attribute,
        coverage=evaluator.coverage_with(space.encoder.splitter),
        vectors=evaluation,
        baseline=earlier,
        warnings=warnings,
        requirements=[condition.check(evaluation.scores) for condition in conditions],
    )


def _warn_of_other_words(ours: Vocabulary, theirs: Vocabulary) -> None:
    shared, _ = shared_words(ours, theirs)
    if not len(shared) == len(ours) == len(theirs):
        warn(
            f"Displacement, stability and residual bias are taken on the {len(shared):,} words "
            f"that they share, of {len(ours):,} and {len(theirs):,}."
        )


def _plain(evaluation: Evaluation) -> Evaluation:
    """Drop the jackknife values from the scores, since only a verdict needs them."""
    scores = {key: replace(score, jackknife=()) for key, score in evaluation.scores.items()}
    return replace(evaluation, scores=scores)
