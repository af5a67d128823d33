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

    def __init__(
        self, words: MatchedWords, tests: UserTests | None = None, task: Task | None = None
    ) -> None:
        self.tests = tests = tests or UserTests()
        self._quality = QualityTests(words.vocabulary, tests.benchmarks)
        found = {name: Coverage(*counts) for name, counts in self._quality.counts.items()}
        self.coverage = words.coverage | found
        self.attribute = Attribute.of(words.wordset)
        self._task = task or (Task(tests.task) if tests.task else None)
        if self._task:
            self.coverage["task tokens"] = self._task.coverage(words)
            self.attribute.signs.update(self._task.signs)

    def on(self, words: MatchedWords) -> "Evaluator":
        """For another vocabulary. The task's classifiers are not fitted again."""
        return Evaluator(words, self.tests, self._task)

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
        shared: tuple[Space, Space] | None = None,
    ) -> Evaluation:
        """`shared` has `space` and `baseline` on the words of both, where their words differ."""
        after, before = both = shared or (space, baseline)
        tests = self._quality, self.tests.sembias, self._task
        case = Case(space, baseline, both, labels, align, *tests)
        spectrum = space.subspace.explained_variance.tolist()
        evaluation = Evaluation(scores={}, explained_variance=spectrum)
        for scorer in dict.fromkeys(metric.scorer for metric in METRICS.values() if metric.scorer):
            evaluation.scores |= scorer(case)
        moves = {}
        if before:
            distances = displacements(before.units, after.units, align)
            known = after.words.vocabulary.words
            moves = {known[row]: round(float(distances[row]), 5) for row in after.words.neutral}
            if after is not before:
                evaluation.moved_most = moved_most(before, after, distances)
        if space.has_direction or case.direction_removed:
            rows = space.words.neutral
            leanings = word_leanings(space.units[rows], case.axes)
            for row, (bias, leans) in zip(rows, leanings, strict=True):
                word = space.words.vocabulary.words[row]
                evaluation.words[word] = WordScore(bias, moves.get(word), leans)
        return evaluation
