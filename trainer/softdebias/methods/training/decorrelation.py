"""The decorrelation penalty: no linear probe should recover the words' bias in the baseline."""

import numpy as np
from torch import Tensor

from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords
from softdebias.geometry import Matrix, unit
from softdebias.methods.training.lever import Lever
from softdebias.methods.training.penalty import product, removed_share, subtract_product
from softdebias.metrics.space import Space
from softdebias.notices import warn
from softdebias.results import Scores, undefined
from softdebias.skipgram.step import Model

# Rare words outnumber the others and lean differently. Left together, the two would only cancel.
FREQUENT_SHARE = 0.25


def decorrelation_penalty(vectors: Tensor, leanings: Tensor, debiased_count: int) -> Tensor:
    """Return the unweighted, differentiable penalty that `Decorrelation.act` descends."""
    return (leanings.T @ vectors).square().sum() / debiased_count


class Decorrelation(Lever):
    """The lever that decorrelates the vectors from how their words leant in the baseline."""

    class Options(Lever.Options, frozen=True):
        decorrelation: float

    options: Options
    option = "decorrelation"
    baseline_note = "leanings"

    @staticmethod
    def study_baseline(model: Model, words: MatchedWords) -> Matrix:
        """Return the debiased words' centred leanings, as orthonormal columns over all rows.

        A word's leaning is its projection on the bias directions. Word vectors and context vectors
        each give a noisy reading of it. Their sum is closer to what another seed would find. Rows
        that have no context vector get what a frequent word with the same vector would get.
        """
        inputs = model.word_vectors.cpu().numpy()
        outputs = model.outputs.cpu().numpy()
        readings = [
            unit(table) @ bias_subspace(table, words).class_directions[:-1].T
            for table in (inputs, outputs - outputs.mean(axis=0))
        ]
        leanings = np.sum([reading / (reading.std() or 1) for reading in readings], axis=0)
        frequent = np.arange(len(inputs)) < FREQUENT_SHARE * len(inputs)
        columns = [np.zeros((len(inputs), 1))]
        for band in (words.debiased & frequent, words.debiased & ~frequent):
            if band.any():
                columns.append((leanings - leanings[band].mean(axis=0)) * band[:, None])
        basis, sizes, _ = np.linalg.svd(np.hstack(columns), full_matrices=False)
        scores: Matrix = basis[:, sizes > 1e-6 * sizes[0]] * words.debiased[:, None]
        band = words.debiased & frequent
        known, extra = (
            np.pad(unit(rows), ((0, 0), (0, 1)), constant_values=1)
            for rows in (inputs[band], model.extra_rows.cpu().numpy())
        )
        return np.concatenate([scores, extra @ np.linalg.lstsq(known, scores[band])[0]])

    def act(self, model: Model, step_size: float) -> None:
        leanings = model.inputs.new_tensor(self.note)  # [row, column]
        share = removed_share(self.options.decorrelation * step_size, self.debiased_count)
        push = product(leanings[: len(model.word_vectors)].T, model.word_vectors) * share
        subtract_product(model.inputs, leanings, push)

    def review(self, name: str, space: Space, scores: Scores, own_labels: bool) -> None:
        warn(
            "Decorrelation lowers the probes by writing each word's old leaning into its vector, "
            "so it leaves more planted bias than the penalty alone. Prefer --conditional."
        )
        if own_labels:
            circular = undefined("decorrelation erases its baseline's labels, so it needs a sweep")
            scores |= {key: circular for key in scores if key.startswith("residual/")}
