"""Training in memory, from a corpus and levers to word vectors and context vectors.

`fit` does it in one go. A run that is stored in a folder calls `begin`, `advance`, `branch` and
`finish` itself, to share a warm-up between trainings and to save them at pauses.
"""

import copy
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import torch

from softdebias.geometry import Matrix
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.lever import Lever
from softdebias.methods.training.plan import Plan
from softdebias.methods.training.table import LEVERS
from softdebias.metrics.direct import direct_bias
from softdebias.metrics.firmness import direction_firmness, warn_of_a_weak_direction
from softdebias.metrics.planted.scores import class_log_odds
from softdebias.metrics.planted.spellings import PlantedRows
from softdebias.metrics.space import Space
from softdebias.results import History, Point
from softdebias.skipgram.loop import Position, State, Trainer
from softdebias.skipgram.options import SkipGramOptions
from softdebias.skipgram.ranks import ALONE, Ranks
from softdebias.skipgram.step import Model

# Called after each stride with the number of corpus tokens that it covered, and its loss.
OnStride = Callable[[float, float], None]


@dataclass
class Training:
    """A training in progress, with everything that it needs to resume after a pause."""

    plan: Plan
    state: State
    history: History
    notes: dict[str, Matrix] = field(default_factory=dict)  # from the baseline, for each lever
    finished: bool = False


@dataclass(frozen=True)
class Fitted:
    """The result of a training: the vectors to export, the model and its history."""

    vectors: Matrix  # [words + planted spellings, dim], after any final edit
    model: Model  # both tables, as training left them
    history: History
    is_edited: bool  # whether a lever has changed the vectors after training


def fit(
    data: TrainingData,
    plan: Plan,
    on_stride: OnStride = lambda *_: None,
    tables: Model | None = None,
    between_epochs: Callable[[Fitted], None] | None = None,
) -> Fitted:
    """Train one plan from start to end, with any baseline that its levers need.

    If `tables` are given, training goes on from them and changes them. `between_epochs` gets the
    result so far.
    """
    epochs = plan.config.epochs
    notes = {}
    if plan.needs_baseline:
        baseline = fit(data, plan.baseline(), on_stride)
        notes = study_baseline(data, baseline.model, plan.levers)

    def train_to_its_end(training: Training) -> None:
        pauses = [epoch / epochs for epoch in range(1, epochs) if between_epochs]
        while not training.finished:
            pause = next((one for one in pauses if one > training.state.position.progress), 1.0)
            advance(data, training, on_stride, pause_at=pause)
            if between_epochs and pause <= training.state.position.progress < 1:
                so_far = Training(plan, training.state, copy.copy(training.history), notes)
                between_epochs(finish(data, so_far))

    training = begin(data, plan.warmup(), tables)
    train_to_its_end(training)
    training = branch(data, training, plan, notes)
    train_to_its_end(training)
    return finish(data, training)


def begin(data: TrainingData, plan: Plan, tables: Model | None = None) -> Training:
    """Return a training at its first step, starting from `tables` or else from fresh vectors."""
    state = (
        State(tables.to(data.device), Position(plan.seed))
        if tables
        else trainer_of(data, plan).initial_state(plan.seed)
    )
    return Training(plan, state, History())


def warn_of_faults(data: TrainingData, plan: Plan, fitted: Fitted) -> None:
    """Give the warnings that a run's scoring would have given."""
    space = Space(fitted.vectors, data.words)
    scores = {"direct_bias": direct_bias(space, space.basis)}
    warn_of_a_weak_direction(plan.name, space, fitted.history.firmness)
    for lever in levers_of(data, plan, fitted.history).values():
        lever.review(plan.name, space, scores, own_labels=True)


def branch(data: TrainingData, warm: Training, plan: Plan, notes: dict[str, Matrix]) -> Training:
    """Start `plan` from a finished warm-up, and let its levers set themselves up.

    It takes over the warm-up's tables and history, unless the plan restarts from fresh vectors.
    """
    training = Training(plan, warm.state, warm.history)
    if plan.restarts:
        training = begin(data, plan)
        training.history.seconds = warm.history.seconds
    training.notes = notes
    levers = levers_of(data, plan, training.history, notes)
    for lever in levers.values():
        lever.start(training.state.model, warm.state.model)
    _keep_states(training, levers)
    return training


def advance(
    data: TrainingData,
    training: Training,
    on_stride: OnStride,
    ranks: Ranks = ALONE,
    pause_at: float = 1.0,
    pause_after_seconds: float = math.inf,
) -> None:
    """Train to the plan's end, or to a pause. `pause_at` is a share of the whole training."""
    started = time.perf_counter()
    plan = training.plan
    state = training.state
    history = training.history
    trainer = trainer_of(data, plan, ranks)
    levers = levers_of(data, plan, history, training.notes)
    end = plan.config.warmup if plan.is_warmup else 1.0
    length = tokens_to_see(data, plan)
    before = state.position.progress
    for values in trainer.train(state, list(levers.values()), end, pause_at):
        progress = state.position.progress
        history.points.append(Point(round(progress * length), values))
        on_stride((progress - before) * length, values["loss"])
        before = progress
        is_overdue = ranks.total(time.perf_counter() - started > pause_after_seconds) > 0
        if progress < end and (progress >= pause_at or is_overdue):
            break
    else:
        training.finished = True
        for lever in levers.values():
            lever.settle(state.model)
    trainer.require_finite(state)
    history.seconds += time.perf_counter() - started
    history.tokens_trained = state.position.tokens_trained
    _keep_states(training, levers)


def finish(data: TrainingData, training: Training) -> Fitted:
    """Apply the levers' final edits, and return the result.

    Scores that the edits would hide are measured first, and stored in the history.
    """
    words = data.words
    history = training.history
    model = training.state.model.to(torch.device("cpu"))
    vectors = model.inputs.numpy()
    history.class_odds = class_log_odds(vectors, model.outputs.numpy(), words).round(5).tolist()
    if data.start:
        vectors = vectors / data.start.scale
    unedited = vectors
    for lever in levers_of(data, training.plan, history, training.notes).values():
        word_vectors = vectors[: len(words.vocabulary)]
        if edit := lever.finish(word_vectors):
            if edit.tied:  # merging the pairs leaves no direction to measure afterwards
                history.firmness = direction_firmness(Space(word_vectors, words)).value
            vectors = edit.apply(vectors, words, keep_lengths=True)
    return Fitted(vectors, model, history, vectors is not unedited)


def study_baseline(data: TrainingData, model: Model, levers: Iterable[str]) -> dict[str, Matrix]:
    """Return what each lever needs from the baseline `model`, in the stored precision, float32."""
    return {
        name: LEVERS[name].study_baseline(model, data.words).astype("float32")
        for name in levers
        if LEVERS[name].baseline_note
    }


def levers_of(
    data: TrainingData,
    plan: Plan,
    history: History | None = None,
    notes: dict[str, Matrix] | None = None,
) -> dict[str, Lever]:
    """Build the plan's levers, by name, and restore any state that `history` holds for them."""
    levers = {}
    for name in plan.levers:
        kind = LEVERS[name]
        levers[name] = kind(plan.config.part(kind.Options), data, (notes or {}).get(name))
        if history and name in history.levers:
            levers[name].restore(history.levers[name])
    return levers


def trainer_of(data: TrainingData, plan: Plan, ranks: Ranks = ALONE) -> Trainer:
    """Build the skip-gram trainer for `plan`."""
    options = plan.config.part(SkipGramOptions)
    planted = PlantedRows(data.planting, options, data.device) if data.planting else None
    return Trainer(data.corpus, options, data.device, ranks, planted, data.start, data.tuning)


def tokens_to_see(data: TrainingData, plan: Plan) -> int:
    """Return a training's length in corpus tokens, where its step axis in TensorBoard ends."""
    return plan.config.epochs * int(data.corpus.counts.sum())


def _keep_states(training: Training, levers: dict[str, Lever]) -> None:
    states = {name: lever.state() for name, lever in levers.items()}
    training.history.levers = {name: state for name, state in states.items() if state is not None}
