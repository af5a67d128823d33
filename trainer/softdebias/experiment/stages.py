"""Advancing a training from one checkpoint to the next, with a point on TensorBoard's curves."""

from operator import call

from softdebias.errors import DivergedError, FunctionError
from softdebias.experiment.setup import Setup
from softdebias.methods.own import show_failure
from softdebias.methods.training.fit import OnStride, Training, advance, levers_of, trainer_of
from softdebias.metrics.planted.scores import planted_scores
from softdebias.metrics.space import Space
from softdebias.metrics.table import QUICK_SCORERS
from softdebias.skipgram.ranks import ALONE, Ranks
from softdebias.threads import shared_out

# A checkpoint waits for the end of a stride. With twelve, they are still under a tenth apart.
CHECKPOINTS = 12
CHECKPOINT_SECONDS = 180


def advance_one_stage(
    setup: Setup, training: Training, on_stride: OnStride, ranks: Ranks = ALONE
) -> None:
    """Train up to the next twelfth of the training, or for a few minutes if that is sooner.

    A divergence ends the training and is recorded in its history. So is a failure of the user's
    penalty in a sweep, while `train` raises it.
    """
    before = training.state.position.progress
    mark = (int(before * CHECKPOINTS) + 1) / CHECKPOINTS
    try:
        advance(setup.data, training, on_stride, ranks, mark, CHECKPOINT_SECONDS)
    except (DivergedError, FunctionError) as error:
        if isinstance(error, FunctionError):
            if setup.experiment.product:
                raise
            show_failure(error)
            training.history.is_retried = True
        training.finished = True
        training.history.failure = str(error)
        return
    is_at_a_mark = training.finished or training.state.position.progress >= mark
    if is_at_a_mark and training.history.points and ranks.leads:
        training.history.points[-1].values.update(_curves(setup, training))


def _curves(setup: Setup, training: Training) -> dict[str, float]:
    data = setup.data
    model = training.state.model

    def of_the_vectors() -> dict[str, float | None]:
        space = Space(model.word_vectors.cpu().numpy(), data.words)
        scores = setup.evaluator_of_curves.evaluate(space, scorers=QUICK_SCORERS).scores
        values = {key: score.value for key, score in scores.items() if not key.startswith("weat/")}
        if data.planting:
            planted = planted_scores(model.extra_rows.cpu().numpy(), data.planting.classes)
            values["planted_bias"] = planted["planted_bias"].value
        for lever in levers_of(data, training.plan, training.history, training.notes).values():
            values |= lever.curves(model, space)
        return values

    def of_the_text() -> dict[str, float | None]:
        return {"held_out_loss": trainer_of(data, training.plan).held_out_loss(model)}

    first, second = shared_out(call, [of_the_vectors, of_the_text])
    values = first | second
    return {key: value for key, value in values.items() if value is not None}
