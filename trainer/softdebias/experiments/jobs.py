"""One training, advanced from checkpoint to checkpoint. Nothing here reads or writes a file."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from softdebias.errors import DivergedError
from softdebias.evaluation.space import Space
from softdebias.experiments.history import History
from softdebias.experiments.plans import Plan
from softdebias.experiments.setup import Setup
from softdebias.geometry.subspace import Matrix, fit_subspace
from softdebias.results import Point
from softdebias.training.decorrelation import DecorrelationPenalty
from softdebias.training.loop import Penalty, State, Trainer
from softdebias.training.penalty import ProjectionPenalty, projection_penalty
from softdebias.training.ranks import ALONE, Ranks
from softdebias.training.swap import Swap

# A leg ends at the first stride past its mark, so twelfths keep it within a tenth of the run.
LEGS = 12
LEG_SECONDS = 180

# Gets the share of the run that a stride covered, and its loss.
OnStride = Callable[[float, float], None]


@dataclass
class Job:
    plan: Plan
    state: State
    history: History
    leanings: Matrix | None = None  # for the decorrelation penalty
    finished: bool = False


def first_state(setup: Setup, seed: int) -> State:
    return Trainer(setup.corpus, setup.config, setup.device).initial_state(seed)


def branch(setup: Setup, plan: Plan, state: State, history: History) -> Job:
    """A variant's start, from the warm-up's end."""
    config, warm = plan.config, state.model.inputs.cpu().numpy()
    if plan.restarts:
        fresh = first_state(setup, plan.seed)
        if config.lambda_ and (config.direction == "tracked" or config.hold_pairs):
            # The pairs carry the warm-up's axis over, so that the attribute forms along it again.
            pairs = torch.from_numpy(setup.words.disjoint_groups())
            fresh.model.inputs[pairs] = state.model.inputs[pairs]
            fresh.model.outputs[pairs] = state.model.outputs[pairs]
        state, history = fresh, History(seconds=history.seconds)
    job = Job(plan, state, history)
    if config.lambda_:
        own = fit_subspace(warm[setup.words.definitional]).top(setup.k)
        history.basis = (setup.reference.basis_in(warm) if setup.reference else own).tolist()
        if plan.restarts or setup.reference:
            _projection(setup, job).start(state.model.inputs)
    return job


def advance(setup: Setup, job: Job, on_stride: OnStride, ranks: Ranks = ALONE) -> None:
    """Train to the next twelfth of the run, or for a few minutes."""
    started = time.perf_counter()
    config, state, history = job.plan.config, job.state, job.history
    trainer = Trainer(setup.corpus, config, setup.device, ranks)
    penalties: list[Penalty] = []
    if job.leanings is not None:
        scores, count = state.model.inputs.new_tensor(job.leanings), int(setup.words.debiased.sum())
        penalties.append(DecorrelationPenalty(config.decorrelation, scores, count))
    if projection := _projection(setup, job) if config.lambda_ else None:
        penalties.append(projection)
    swap = Swap(setup.words, config.swap, config.swap_names, setup.device) if config.swap else None
    until = config.warmup if job.plan.is_warmup else 1.0
    before = state.position.progress
    leg, reached_mark = int(before * LEGS), True
    try:
        for statistics in trainer.train(state, penalties, swap, until):
            progress = state.position.progress
            values = {"loss": statistics.loss, "learning_rate": statistics.learning_rate}
            history.points.append(Point(round(progress * setup.tokens_to_see), values))
            on_stride(progress - before, statistics.loss)
            before, reached_mark = progress, int(progress * LEGS) > leg or progress >= until
            overdue = ranks.total(time.perf_counter() - started > LEG_SECONDS) > 0
            if progress < until and (reached_mark or overdue):
                break
        else:
            job.finished = True
        trainer.require_finite(state)
    except DivergedError as error:
        job.finished, history.failure = True, str(error)
        return
    history.seconds += time.perf_counter() - started
    history.tokens_trained = state.position.tokens_trained
    if projection:
        history.basis = projection.basis.tolist()
    if reached_mark and history.points and ranks.leads:
        history.points[-1].values.update(_curve_values(setup, job, trainer))


def _projection(setup: Setup, job: Job) -> ProjectionPenalty:
    config = job.plan.config
    return ProjectionPenalty(
        config.lambda_,
        np.array(job.history.basis),
        setup.words,
        setup.device,
        tracked=config.direction == "tracked",
        hold_pairs=config.hold_pairs,
    )


def _curve_values(setup: Setup, job: Job, trainer: Trainer) -> dict[str, float]:
    vectors = job.state.model.inputs.cpu().numpy()
    space = Space(vectors, setup.words)
    values = {key: score.value for key, score in setup.evaluator.quick_scores(space).items()}
    values["held_out_loss"] = trainer.held_out_loss(job.state.model)
    if setup.words.debiased.any():
        basis = np.array(job.history.basis or space.subspace.top(setup.k), dtype=np.float32)
        neutral = torch.from_numpy(vectors[setup.words.debiased])
        values["penalty"] = float(projection_penalty(neutral, torch.from_numpy(basis)))
    return {key: value for key, value in values.items() if value is not None}
