"""The one evaluator, for every method."""

from functools import partial

from softdebias.attribute.matching import Coverage, MatchedWords
from softdebias.embedding.encoding import Splitter
from softdebias.metrics.case import Case
from softdebias.metrics.direct import DIRECT_BIASES, direct_biases, word_leanings
from softdebias.metrics.firmness import NO_DIRECTION
from softdebias.metrics.geometry import displacements, moved_most, moved_words, needs_alignment
from softdebias.metrics.neighbours import exempt_stabilities, most_damaged
from softdebias.metrics.quality import QualityTests
from softdebias.metrics.search import Search
from softdebias.metrics.space import Space, on_shared_words
from softdebias.metrics.table import METRICS
from softdebias.metrics.task import Task
from softdebias.metrics.user_tests import UserTests
from softdebias.metrics.weat import weat_scores
from softdebias.results import AttributeNames, Evaluation, Scores, WordScore, undefined


class Evaluator:
    """Scores any vectors over one vocabulary, which has enough definitional pairs."""

    def __init__(
        self, words: MatchedWords, tests: UserTests | None = None, task: Task | Search | None = None
    ) -> None:
        tests = tests or UserTests()
        self.tests = tests
        self._words = words
        self._quality = QualityTests(words.vocabulary, tests.benchmarks)
        found = {name: Coverage(*counts) for name, counts in self._quality.counts.items()}
        self.coverage = words.coverage | found
        self.attribute = AttributeNames.of(words.wordset)
        if tests.task and not task:
            task = (
                Search(tests.task) if tests.task.queries else Task(tests.task, tests.reweights_all)
            )
        self._task = task
        if self._task:
            self.attribute.signs.update(self._task.signs)

    def coverage_with(self, splitter: Splitter) -> dict[str, Coverage]:
        """Also of the task's tokens, which depend on how the embedding splits a text."""
        task = {"task tokens": self._task.encoded.coverage(splitter)} if self._task else {}
        return self.coverage | task

    def on(self, words: MatchedWords) -> "Evaluator":
        """For another vocabulary. The task's classifiers are not fitted again."""
        return Evaluator(words, self.tests, self._task)

    def quick_scores(self, space: Space, axes: Space) -> Scores:
        """The scores that are cheap enough to take many times, along the directions of `axes`."""
        bias = direct_biases(space, axes) | weat_scores(space, with_p_value=False)
        return bias | self._quality.similarity(space.units)

    def main_scores(self, space: Space, before: Space | None = None) -> Scores:
        """The scores for a card. `before` has the same words, as they were before an edit."""
        if space.words is not self._words:
            return self.on(space.words).main_scores(space, before)
        scores = self.quick_scores(space, space)
        if before and (space.lost_direction_of(before) or not space.has_direction):
            scores |= direct_biases(space, before, is_removed=True)
        elif not space.has_direction:
            scores |= dict.fromkeys(DIRECT_BIASES, undefined(NO_DIRECTION))
        if before:
            scores |= exempt_stabilities(before, space)
        return scores | (self._task.scores(space, None) if self._task else {})

    def evaluate(
        self,
        space: Space,
        baseline: Space | None = None,
        labels: Space | None = None,
        may_be_rotated: bool = False,
    ) -> Evaluation:
        """`baseline` and `labels` may have other words than `space`."""
        if space.words is not self._words:
            return self.on(space.words).evaluate(space, baseline, labels, may_be_rotated)
        after, *others = on_shared_words(space, *filter(None, [baseline, labels]))
        before = others[0] if baseline else None
        labels = others[-1] if labels else None
        align = bool(may_be_rotated and before and needs_alignment(before.units, after.units))
        tests = self._quality, self.tests.sembias, self._task
        case = Case(space, baseline, (after, before), labels, align, *tests)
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
                describe = partial(moved_words, before, after, distances)
                evaluation.moved_most = describe(moved_most(distances))
                evaluation.most_damaged = describe(most_damaged(before, after))
        if space.has_direction or case.direction_removed:
            rows = space.words.neutral
            leanings = word_leanings(space.units[rows], case.axes)
            for row, (bias, leans) in zip(rows, leanings, strict=True):
                word = space.words.vocabulary.words[row]
                evaluation.words[word] = WordScore(bias, moves.get(word), leans)
        return evaluation
