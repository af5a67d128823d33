"""`evaluate`: scoring vectors from anywhere."""

from collections.abc import Sequence

from msgspec.structs import replace

from softdebias.config import Config
from softdebias.errors import printable
from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.geometry import needs_alignment
from softdebias.evaluation.loading import load_spaces, on_shared_words
from softdebias.evaluation.requirements import Condition
from softdebias.evaluation.user_tests import read_user_tests
from softdebias.notices import collected_warnings
from softdebias.results import Assessment, Evaluation, versions
from softdebias.vectors.reading import VectorSource
from softdebias.wordsets.loading import chosen_wordset


def evaluate(
    source: VectorSource, before: VectorSource | None, config: Config, require: Sequence[str] = ()
) -> Assessment:
    conditions = list(map(Condition.parse, require))
    with collected_warnings() as warnings:
        wordset, tests = chosen_wordset(config), read_user_tests(config)
        space, baseline = load_spaces(source, before, wordset)
        shared = on_shared_words(space, baseline) if baseline else None
    words = space.words
    evaluator = Evaluator(words, tests)
    align = shared is not None and needs_alignment(shared[1].units, shared[0].units)
    evaluation = _plain(evaluator.evaluate(space, baseline, align=align, shared=shared))
    earlier = None
    if baseline:
        earlier = _plain(evaluator.on(baseline.words).evaluate(baseline, labels=baseline))
    return Assessment(
        versions=versions(),
        source=printable(source.name),
        baseline_source=printable(before.name) if before else None,
        vocabulary_size=len(words.vocabulary),
        classes=words.rank + 1,
        attribute=evaluator.attribute,
        coverage=evaluator.coverage,
        vectors=evaluation,
        baseline=earlier,
        warnings=warnings,
        requirements=[condition.check(evaluation.scores) for condition in conditions],
    )


def _plain(evaluation: Evaluation) -> Evaluation:
    """Without what only a verdict needs."""
    scores = {key: replace(score, jackknife=()) for key, score in evaluation.scores.items()}
    return replace(evaluation, scores=scores)
