"""Ending a training with a post-hoc method, fitted on the pairs and on first names."""

from softdebias.attribute.names import warn_of_few_names
from softdebias.geometry import Matrix
from softdebias.methods.posthoc import blind, neutralize
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.training.lever import Lever
from softdebias.metrics.space import Space
from softdebias.results import EDITED, Score, Scores


class Refit(Lever):
    """The lever that applies the post-hoc method `neutralize` to the trained vectors."""

    class Options(Lever.Options, frozen=True):
        k: int | None

    options: Options
    option = "refit"
    uses_names = True

    def finish(self, vectors: Matrix) -> Edit:
        return neutralize.fit(vectors, self.words, self.options.k)

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        warn_of_few_names(self.words)
        scores["held_out_loss"] = EDITED
        if (left := scores.get("prediction_left")) and left.value is not None:
            scores["prediction_left"] = Score(left.value, "before the refit")


class Blind(Refit):
    """The lever that applies the post-hoc method `blind` to the trained vectors."""

    option = "blind"

    def finish(self, vectors: Matrix) -> Edit:
        return blind.fit(vectors, self.words, self.options.k)
