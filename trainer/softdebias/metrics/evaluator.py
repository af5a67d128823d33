"""The one evaluator, for every method."""

from collections.abc import Sequence
from functools import partial

from softdebias.attribute.matching import Coverage, MatchedWords
from softdebias.embedding.encoding import Splitter
from softdebias.metrics.case import Case
from softdebias.metrics.direct import word_leanings
from softdebias.metrics.geometry import displacements, moved_most, moved_words, needs_alignment
from softdebias.metrics.neighbours import most_damaged
from softdebias.metrics.quality import QualityTests
from softdebias.metrics.search import Search
from softdebias.metrics.sembias import known_questions
from softdebias.metrics.space import Space, on_shared_words
from softdebias.metrics.table import ALL_SCORERS, Scorer
from softdebias.metrics.task import Task
from softdebias.metrics.user_tests import UserTests, task_of
from softdebias.results import AttributeNames, Evaluation, WordScore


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
        if tests.sembias:
            known = known_questions(tests.sembias, words.vocabulary)
            found["sembias"] = Coverage(len(known), len(tests.sembias))
        self.coverage = words.coverage | found
        self.attribute = AttributeNames.of(words.wordset)
        self.task = task or task_of(tests, words.wordset)
        if self.task:
            self.attribute.signs.update(self.task.signs)

    def coverage_with(self, splitter: Splitter) -> dict[str, Coverage]:
        """Return the coverage of the word lists and tests, and of the task's tokens.

        The task's depends on `splitter`, which is how the embedding splits a text.
        """
        task = {"task tokens": self.task.encoded.coverage(splitter)} if self.task else {}
        return self.coverage | task

    def on(self, words: MatchedWords) -> "Evaluator":
        """Return an evaluator for another vocabulary, which reuses the task's classifiers."""
        return Evaluator(words, self.tests, self.task)

    def evaluate(
        self,
        space: Space,
        baseline: Space | None = None,
        labels: Space | None = None,
        may_be_rotated: bool = False,
        scorers: Sequence[Scorer] = ALL_SCORERS,
    ) -> Evaluation:
        """Score `space`. Only with all scorers does the result also describe single words.

        Args:
            baseline: the vectors before debiasing, which may have other words.
            labels: another seed's baseline, which says how words leant.
            may_be_rotated: whether the baseline may have been trained apart, with other axes.
            scorers: one of the selections in `metrics.table`.
        """
        if space.words is not self._words:
            return self.on(space.words).evaluate(space, baseline, labels, may_be_rotated, scorers)
        after, *others = on_shared_words(space, *filter(None, [baseline, labels]))
        before = others[0] if baseline else None
        labels = others[-1] if labels else None
        align = bool(may_be_rotated and before and needs_alignment(before.units, after.units))
        tests = self._quality, self.tests.sembias, self.task
        case = Case(space, baseline, (after, before), labels, align, *tests)
        evaluation = Evaluation(scores={})
        for scorer in scorers:
            evaluation.scores |= scorer(case)
        if scorers is ALL_SCORERS:
            _describe_words(case, evaluation)
        return evaluation


def _describe_words(case: Case, evaluation: Evaluation) -> None:
    """Add the pairs' spectrum, each neutral word's bias, and the words that changed most."""
    space = case.space
    after, before = case.shared
    evaluation.explained_variance = space.subspace.explained_variance.tolist()
    moves = {}
    if before:
        distances = displacements(before.units, after.units, case.align)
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
