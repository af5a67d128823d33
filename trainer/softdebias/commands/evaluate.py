"""`evaluate`: scoring vectors from anywhere."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.embedding.outside_encoder import OutsideEncoder
from softdebias.embedding.reading import VectorSource
from softdebias.errors import printable
from softdebias.experiment.chosen import chosen_tests, chosen_wordset
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.loading import load_spaces
from softdebias.metrics.requirements import Condition
from softdebias.metrics.space import Space
from softdebias.metrics.user_tests import task_of
from softdebias.metrics.whole_texts import encoder_scores
from softdebias.notices import collected_warnings, warn
from softdebias.results import Assessment, AttributeNames, Evaluation, versions
from softdebias.threads import own_threads
from softdebias.words.vocabulary import Vocabulary, shared_words

Subject = VectorSource | OutsideEncoder


def evaluate(
    source: Subject, before: Subject | None, config: Config, require: Sequence[str] = ()
) -> Assessment:
    """Score the source's vectors, and compare them with their baseline `before` if given.

    The conditions in `require`, such as `direct_bias<0.05`, are checked into the result.
    """
    conditions = list(map(Condition.parse, require))
    with collected_warnings() as warnings:
        wordset = chosen_wordset(config)
        tests = dataclasses.replace(chosen_tests(config), reweights_all=True)
        space, baseline = _loaded(source, before, wordset)
        task = task_of(tests, wordset)
        evaluator = Evaluator(space.words, tests, task) if isinstance(space, Space) else None

        def scored(one: Space | OutsideEncoder, other: Space | OutsideEncoder | None) -> Evaluation:
            theirs = other.encoder if isinstance(other, Space) else other
            if isinstance(one, OutsideEncoder):
                return _plain(Evaluation(scores=encoder_scores(one, tests, task, theirs)))
            own = evaluator or Evaluator(one.words, tests, task)
            with own_threads(config.threads):
                if isinstance(other, Space):
                    return _plain(own.evaluate(one, other, may_be_rotated=True))
                evaluation = own.evaluate(one, labels=one if one is baseline else None)
                evaluation.scores |= task.scores(one.encoder, theirs) if task and theirs else {}
                return _plain(evaluation)

        earlier = scored(baseline, None) if baseline else None
        evaluation = scored(space, baseline)
    attribute = AttributeNames.of(wordset)
    attribute.signs.update(task.signs if task else {})
    size = 0
    coverage = {}
    if evaluator and isinstance(space, Space):
        size = len(space.words.vocabulary)
        coverage = evaluator.coverage_with(space.encoder.splitter)
    return Assessment(
        versions=versions(),
        source=printable(source.name),
        baseline_source=printable(before.name) if before else None,
        vocabulary_size=size,
        classes=len(attribute.classes),
        attribute=attribute,
        coverage=coverage,
        vectors=evaluation,
        baseline=earlier,
        warnings=warnings,
        requirements=[condition.check(evaluation.scores) for condition in conditions],
    )


def _loaded(
    source: Subject, before: Subject | None, wordset: WordSet
) -> tuple[Space | OutsideEncoder, Space | OutsideEncoder | None]:
    """Load what has word vectors. An encoder stays as it is."""
    if isinstance(source, VectorSource) and not isinstance(before, OutsideEncoder):
        space, baseline = load_spaces(source, before, wordset)
        if baseline and baseline.words is not space.words:
            _warn_of_other_words(space.words.vocabulary, baseline.words.vocabulary)
        return space, baseline

    def alone(one: Subject) -> Space | OutsideEncoder:
        return load_spaces(one, None, wordset)[0] if isinstance(one, VectorSource) else one

    return alone(source), alone(before) if before else None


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
