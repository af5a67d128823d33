"""One training, advanced from checkpoint to checkpoint. Nothing here reads or writes a file."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import torch

from softdebias.errors import DivergedError
from softdebias.evaluation.firmness import direction_firmness
from softdebias.evaluation.planted import class_log_odds, planted_scores
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix
from softdebias.levers.lever import Lever
from softdebias.results import Point
from softdebias.runs.plans import Plan
from softdebias.runs.pretrained import unrecorded_scale
from softdebias.runs.setup import Setup
from softdebias.store.records import History
from softdebias.training.loop import State, Trainer
from softdebias.training.ranks import ALONE, Ranks
from softdebias.training.skipgram import Model

# A checkpoint waits for the end of a stride. With twelve, they are still under a tenth apart.
CHECKPOINTS = 12
CHECKPOINT_SECONDS = 180

# Gets the tokens of the corpus that a stride covered, and its loss.
OnStride = Callable[[float, float], None]


@dataclass
class Job:
    plan: Plan
    state: State
    history: History
    notes: dict[str, Matrix] = field(default_factory=dict)  # from the baseline, for each lever
    finished: bool = False


def first_state(setup: Setup, plan: Plan) -> State:
    return setup.trainer(plan).initial_state(plan.seed)


def branch(setup: Setup, job: Job) -> None:
    """Turn a job at the warm-up's end into the start of its own plan."""
    warm = job.state.model
    if job.plan.restarts:
        job.state = first_state(setup, job.plan)
        job.history = History(seconds=job.history.seconds)
    levers = setup.levers(job.plan, job.history.levers, **job.notes)
    for lever in levers.values():
        lever.start(job.state.model, warm)
    job.history.keep({name: lever.state for name, lever in levers.items()})


def advance(setup: Setup, job: Job, on_stride: OnStride, ranks: Ranks = ALONE) -> None:
    """Train to the next twelfth of the run, or for a few minutes."""
    started = time.perf_counter()
    config, state, history = job.plan.config, job.state, job.history
    if setup.start and not state.position.progress:
        history.init_scale = setup.start.scale
    trainer = setup.trainer(job.plan, ranks)
    levers = setup.levers(job.plan, history.levers, **job.notes)
    until = config.warmup if job.plan.is_warmup else 1.0
    before = state.position.progress
    twelfth, reached_mark = int(before * CHECKPOINTS), True
    try:
        for values in trainer.train(
            state, list(levers.values()), until, (twelfth + 1) / CHECKPOINTS
        ):
            progress = state.position.progress
            history.points.append(Point(round(progress * setup.tokens_to_see(job.plan)), values))
            on_stride((progress - before) * setup.tokens_to_see(job.plan), values["loss"])
            before, reached_mark = progress, int(progress * CHECKPOINTS) > twelfth
            overdue = ranks.total(time.perf_counter() - started > CHECKPOINT_SECONDS) > 0
            if progress < until and (reached_mark or overdue):
                break
        else:
            job.finished, reached_mark = True, reached_mark or before >= until
        trainer.require_finite(state)
    except DivergedError as error:
        job.finished, history.failure = True, str(error)
        return
    history.seconds += time.perf_counter() - started
    history.tokens_trained = state.position.tokens_trained
    history.keep({name: lever.state for name, lever in levers.items()})
    if reached_mark and history.points and ranks.leads:
        history.points[-1].values.update(_curves(setup, state.model, trainer, levers.values()))


def conclude(setup: Setup, job: Job) -> tuple[Matrix, Matrix | None]:
    """The vectors and the riders to export. The history gets what needs the context table."""
    model = job.state.model.to(torch.device("cpu"))
    vectors, riders = model.inputs.numpy(), None if model.riders is None else model.riders.numpy()
    odds = class_log_odds(vectors, model.outputs.numpy(), setup.words)
    job.history.class_odds = odds.round(5).tolist()
    if setup.start:
        vectors = vectors / (job.history.init_scale or unrecorded_scale(setup.start))
    for lever in setup.levers(job.plan, job.history.levers, **job.notes).values():
        if edit := lever.finish(vectors):
            if job.history.firmness is None:
                job.history.firmness = direction_firmness(Space(vectors, setup.words)).value
            vectors = edit.apply(vectors, setup.words, keep_lengths=True)
            riders = None if riders is None else edit.apply(riders)
    return vectors, riders


def _curves(
    setup: Setup, model: Model, trainer: Trainer, levers: Iterable[Lever]
) -> dict[str, float]:
    space = Space(model.inputs.cpu().numpy(), setup.words)
    scores = setup.evaluator.quick_scores(space, space.basis)
    values = {key: score.value for key, score in scores.items() if not key.startswith("weat/")}
    values["held_out_loss"] = trainer.held_out_loss(model)
    if setup.planting and model.riders is not None:
        planted = planted_scores(model.riders.cpu().numpy(), setup.planting.classes)
        values["planted_bias"] = planted["planted_bias"].value
    for lever in levers:
        values |= lever.curves(model, space)
    return {key: value for key, value in values.items() if value is not None}
