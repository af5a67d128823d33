"""The one evaluator, for every method."""

import numpy as np

from softdebias.evaluation import direct, geometry
from softdebias.evaluation.association import association_scores
from softdebias.evaluation.quality import QualityTests
from softdebias.evaluation.residual import residual_bias
from softdebias.evaluation.sembias import Questions, sembias
from softdebias.evaluation.space import Space
from softdebias.evaluation.weat import family_means, weat
from softdebias.geometry.subspace import Matrix
from softdebias.results import Evaluation, Score, Scores, WordScore, undefined
from softdebias.wordsets.matching import Coverage, MatchedWords


class Evaluator:
    """Scores any vectors over one vocabulary, which has enough definitional pairs."""

    def __init__(self, words: MatchedWords, sembias_questions: Questions | None = None) -> None:
        self.words = words
        self._quality = QualityTests(words.vocabulary)
        self._sembias_questions = sembias_questions

    @property
    def coverage(self) -> dict[str, Coverage]:
        tests = {name: Coverage(*counts) for name, counts in self._quality.counts.items()}
        return self.words.coverage | tests

    def direct_bias(self, space: Space, basis: Matrix, note: str | None = None) -> Score:
        missing = direct.shortage(self.words, "neutral")
        return missing or direct.direct_bias(space.units, self.words.neutral, basis, note)

    def quick_scores(
        self, space: Space, basis: Matrix | None = None, every_test: bool = False
    ) -> Scores:
        """The scores that are cheap enough to take many times."""
        scores = self._weat(space, with_p_value=False)
        return (
            {"direct_bias": self.direct_bias(space, space.basis if basis is None else basis)}
            | {key: s for key, s in scores.items() if every_test or key.startswith("weat_mean/")}
            | self._quality.similarity(space.units)
        )

    def evaluate(
        self,
        space: Space,
        baseline: Space | None = None,
        labels: Space | None = None,
        align: bool = False,
    ) -> Evaluation:
        """`baseline` is the same vocabulary before debiasing, and `labels` says how words leant."""
        removed = baseline is not None and direct.was_removed(space, baseline)
        basis = baseline.basis if baseline and removed else space.basis
        scores = {
            "direct_bias": self.direct_bias(space, basis, direct.REMOVED if removed else None)
        }
        scores |= direct.bias_by_frequency(space, basis)
        scores["direction_firmness"] = (
            undefined("the direction was removed") if removed else direct.direction_firmness(space)
        )
        scores["control_pairs"] = direct.control_pairs_right(space, basis)
        scores |= self._weat(space, with_p_value=True)
        scores |= association_scores(space)
        if self._sembias_questions:
            scores |= sembias(space, self._sembias_questions)
        scores |= residual_bias(space, labels or baseline)
        scores |= self._quality.similarity(space.units)
        scores["analogies"] = self._quality.analogies(space.units)

        evaluation = Evaluation(
            scores=scores, explained_variance=space.subspace.explained_variance.tolist()
        )
        distances = None
        if baseline is None:
            alone = undefined("it needs a baseline, as a sweep has")
            scores |= {"displacement": alone, "neighbour_stability": alone}
        else:
            compared, distances = self.compare(space, baseline, align)
            scores |= compared
            if space is not baseline:
                evaluation.moved_most = geometry.moved_most(baseline, space, distances)
        for row in self.words.neutral:
            evaluation.words[self.words.vocabulary.words[row]] = WordScore(
                round(float(space.units[row] @ basis[0]), 5),
                None if distances is None else round(float(distances[row]), 5),
            )
        return evaluation

    def _weat(self, space: Space, with_p_value: bool) -> Scores:
        scores = {
            f"weat/{test.name}/{part}": score
            for test in self.words.weat
            for part, score in weat(space.units, test, with_p_value).items()
        }
        return family_means(self.words.weat, scores) | scores

    def compare(self, space: Space, baseline: Space, align: bool = False) -> tuple[Scores, Matrix]:
        """Displacement and neighbour stability, and each word's own displacement."""
        scores = {}
        distances = geometry.displacements(baseline.units, space.units, align)
        same = space is baseline
        scores["displacement"] = Score(
            float(distances.mean(dtype=np.float64)), "after alignment" if align else None, same
        )
        scores["neighbour_stability"] = direct.shortage(self.words, "neutral") or Score(
            geometry.neighbour_stability(baseline, space), by_construction=same
        )
        return scores, distances
