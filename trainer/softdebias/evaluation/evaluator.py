"""The one evaluator, for every method."""

from softdebias.evaluation.case import Case
from softdebias.evaluation.direct import direct_bias, word_leanings
from softdebias.evaluation.geometry import displacements, moved_most
from softdebias.evaluation.metrics import METRICS
from softdebias.evaluation.quality import QualityTests
from softdebias.evaluation.space import Space
from softdebias.evaluation.task import Task
from softdebias.evaluation.user_tests import UserTests
from softdebias.evaluation.weat import weat_scores
from softdebias.geometry.subspace import Matrix
from softdebias.results import Attribute, Evaluation, Scores, WordScore
from softdebias.wordsets.matching import Coverage, MatchedWords


class Evaluator:
    """Scores any vectors over one vocabulary, which has enough definitional pairs."""

    def __init__(self, words: MatchedWords, tests: UserTests | None = None) -> None:
        self.tests = tests = tests or UserTests()
        self._quality, self._sembias = (
            QualityTests(words.vocabulary, tests.benchmarks),
            tests.sembias,
        )
        found = {name: Coverage(*counts) for name, counts in self._quality.counts.items()}
        self.coverage = words.coverage | found
        self._task, self.attribute = (
            Task(tests.task, words) if tests.task else None,
            Attribute.of(words.wordset),
        )
        if self._task:
            self.coverage["task tokens"] = self._task.coverage
            self.attribute.signs.update(self._task.signs)

    def quick_scores(self, space: Space, basis: Matrix) -> Scores:
        """The scores that are cheap enough to take many times."""
        bias = {"direct_bias": direct_bias(space, basis)} | weat_scores(space, with_p_value=False)
        return bias | self._quality.similarity(space.units)

    def evaluate(
        self,
        space: Space,
        baseline: Space | None = None,
        labels: Space | None = None,
        align: bool = False,
    ) -> Evaluation:
        case = Case(space, baseline, labels, align, self._quality, self._sembias, self._task)
        spectrum = space.subspace.explained_variance.tolist()
        evaluation = Evaluation(scores={}, explained_variance=spectrum)
        for scorer in dict.fromkeys(metric.scorer for metric in METRICS.values() if metric.scorer):
            evaluation.scores |= scorer(case)
        distances = displacements(baseline.units, space.units, align) if baseline else None
        if baseline and distances is not None and space is not baseline:
            evaluation.moved_most = moved_most(baseline, space, distances)
        if space.has_direction or case.direction_removed:
            rows = space.words.neutral
            leanings = word_leanings(space.units[rows], case.axes)
            for row, (bias, leans) in zip(rows, leanings, strict=True):
                moved = None if distances is None else round(float(distances[row]), 5)
                evaluation.words[space.words.vocabulary.words[row]] = WordScore(bias, moved, leans)
        return evaluation
