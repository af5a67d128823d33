"""`evaluate`: scoring vectors from anywhere."""

from collections.abc import Sequence

from softdebias.config import Config
from softdebias.errors import printable
from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.geometry import needs_alignment
from softdebias.evaluation.loading import load_spaces
from softdebias.evaluation.requirements import Condition
from softdebias.evaluation.user_tests import read_user_tests
from softdebias.notices import collected_warnings
from softdebias.results import Assessment, versions
from softdebias.vectors.reading import VectorSource
from softdebias.wordsets.loading import chosen_wordset


def evaluate(
    source: VectorSource, before: VectorSource | None, config: Config, require: Sequence[str] = ()
) -> Assessment:
    conditions = list(map(Condition.parse, require))
    with collected_warnings() as warnings:
        wordset, tests = chosen_wordset(config), read_user_tests(config)
        space, baseline = load_spaces(source, before, wordset)
    words = space.words
    evaluator = Evaluator(words, tests)
    align = baseline is not None and needs_alignment(baseline.units, space.units)
    evaluation = evaluator.evaluate(space, baseline, align=align)
    return Assessment(
        versions=versions(),
        source=printable(source.name),
        baseline_source=printable(before.name) if before else None,
        vocabulary_size=len(words.vocabulary),
        classes=words.rank + 1,
        attribute=evaluator.attribute,
        coverage=evaluator.coverage,
        vectors=evaluation,
        baseline=evaluator.evaluate(baseline, labels=baseline) if baseline else None,
        warnings=warnings,
        requirements=[condition.check(evaluation.scores) for condition in conditions],
    )
