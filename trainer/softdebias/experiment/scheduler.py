"""Taking trainings from wherever they stand in a run's folder to their exported vectors."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

import numpy as np
from tqdm import tqdm

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import read_vectors
from softdebias.embedding.writing import write_vectors
from softdebias.experiment.setup import Setup
from softdebias.experiment.workers import Workers
from softdebias.geometry import Matrix
from softdebias.io.reading import file_sha256
from softdebias.methods.training.fit import (
    OnStride,
    Training,
    begin,
    branch,
    finish,
    study_baseline,
    tokens_to_see,
)
from softdebias.methods.training.plan import Plan
from softdebias.methods.training.table import LEVERS
from softdebias.metrics.neighbours import exempt_stabilities
from softdebias.metrics.space import Space
from softdebias.notices import progress_bar
from softdebias.report.tensorboard_logs import CurveLog
from softdebias.results import History
from softdebias.store import checkpoint
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import damaged, not_as_written, read_json, write_json
from softdebias.variant_names import baseline_suffix

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}, {rate_fmt}{postfix}"
# A checkpoint is skipped if it would save less work than this.
LEAST_SECONDS_APART = 10


@contextmanager
def training_bar(shown: bool, tokens: float) -> Iterator[tuple["tqdm[NoReturn]", OnStride]]:
    """Open a progress bar over `tokens`, and yield it with the callback that advances it."""
    with progress_bar(
        shown, total=round(tokens), unit=" tokens", bar_format=_BAR, smoothing=0.02
    ) as bar:

        def on_stride(tokens: float, loss: float) -> None:
            bar.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            bar.update(min(round(tokens), (bar.total or 0) - bar.n))

        yield bar, on_stride
        bar.total = bar.n


class Scheduler:
    """Runs the unfinished trainings of an experiment, and finds their files in the folder."""

    def __init__(self, setup: Setup, folder: RunFolder) -> None:
        self._setup = setup
        self._folder = folder
        self._warmup_runs: dict[tuple[str, int], Plan] = {}
        self._saved_at: dict[Path, float] = {}  # when each training began, or was last saved
        self._warmup_failures: dict[tuple[str, int], str] = {}

    def vectors_path(self, plan: Plan) -> Path:
        """Return the path of the plan's word vectors."""
        if plan == self._setup.experiment.product:
            return self._folder.product
        return self._folder.vectors(plan.name, plan.seed)

    def model_path(self, plan: Plan) -> Path:
        """Return the path of the plan's model2vec folder."""
        if plan == self._setup.experiment.product:
            return self._folder.model
        return self._folder.variant_model(plan.name, plan.seed)

    def log_folder(self, plan: Plan) -> Path:
        """Return the folder of the plan's TensorBoard curves."""
        if self._setup.experiment.is_noise_floor(plan):
            return self._folder.noise_floor(baseline_suffix(plan.settings), plan.seed)
        return self._folder.variant(plan.name, plan.seed)

    def history(self, plan: Plan) -> History:
        """Read the record of a training that has ended."""
        return read_json(self._folder.history(plan.name, plan.seed), History)

    def vectors(self, plan: Plan) -> Matrix:
        """Read the plan's trained vectors, as [words + planted spellings, dim]."""
        vectors = read_vectors(self.vectors_path(plan)).vectors
        if not self._setup.data.planting:
            return vectors
        planted = checkpoint.load_note(self._folder.planted(plan.name, plan.seed))
        return np.concatenate([vectors, planted])

    def train(self, workers: Workers, progress: bool) -> None:
        """Train whatever is not done yet, saving checkpoints on the way.

        Warm-ups come first, and the plans that need a finished baseline come last.
        """
        waiting = [plan for plan in self._setup.experiment.trained if not self._is_done(plan)]
        for plan in waiting:  # a warm-up's curves show up in the first run to go on from it
            self._warmup_runs.setdefault((plan.warmup().name, plan.seed), plan)
        warmups = [plan.warmup() for plan in self._warmup_runs.values()]
        left = sum(self._share(p) * tokens_to_see(self._setup.data, p) for p in warmups + waiting)
        with training_bar(progress and bool(waiting), left) as (bar, on_stride):
            self._run(warmups, workers, bar, on_stride)
            for needs_baseline in (False, True):
                ready = [plan for plan in waiting if plan.needs_baseline == needs_baseline]
                ready = [plan for plan in ready if not self._inherit_failure(plan)]
                self._run(ready, workers, bar, on_stride)

    def failure(self, plan: Plan) -> str | None:
        """Return why the plan's training failed, or None if it succeeded or has not ended."""
        has_ended = self._folder.history(plan.name, plan.seed).exists()
        return self.history(plan).failure if has_ended else None

    def _inherit_failure(self, plan: Plan) -> bool:
        """Mark the plan as failed, and return True, if a warm-up or baseline it needs failed."""
        failure = self._warmup_failures.get((plan.warmup().name, plan.seed))
        if plan.needs_baseline:
            failure = failure or self.failure(plan.baseline())
        if failure:
            write_json(self._folder.history(plan.name, plan.seed), History(failure=failure))
        return bool(failure)

    def _is_done(self, plan: Plan) -> bool:
        """Return whether the plan needs no more training, and refuse damaged files.

        The history is written last, so it vouches for the vectors.
        """
        if not self._folder.history(plan.name, plan.seed).exists():
            return False
        paths = [self.vectors_path(plan)]
        if plan.is_baseline:
            paths += self._note_paths(plan).values()
        if self._setup.data.planting:
            paths.append(self._folder.planted(plan.name, plan.seed))
        history = self.history(plan)
        if history.failure or not all(map(Path.exists, paths)):
            return history.failure is not None and not history.is_retried
        if not history.points:
            raise not_as_written(self._folder.history(plan.name, plan.seed), "it has no points")
        if history.vectors_sha256 not in (None, file_sha256(paths[0])):
            raise damaged(paths[0], "it has changed since it was trained")
        return True

    def _share(self, plan: Plan) -> float:
        """Return the share of a whole training that the plan still has to do."""
        warmup = plan.config.warmup
        start = 0.0 if plan.is_warmup or plan.restarts else warmup
        reached = checkpoint.checkpoint_progress(self._folder.checkpoint(plan.name, plan.seed))
        return max(0.0, (warmup if plan.is_warmup else 1.0) - max(start, reached))

    def _run(
        self, waiting: list[Plan], workers: Workers, bar: "tqdm[NoReturn]", on_stride: OnStride
    ) -> None:
        waiting = list(waiting)
        trainings = list[Training]()
        logs: dict[tuple[str, int], CurveLog] = {}
        with ExitStack() as open_logs:
            while waiting or trainings:
                width = workers.width(len(waiting) + len(trainings))
                while waiting and len(trainings) < width:
                    trainings.append(self._open(waiting.pop(0)))
                bar.set_description_str(
                    ", ".join(dict.fromkeys(j.plan.name for j in trainings[:width][:3])),
                    refresh=False,
                )
                for training in workers.advance(trainings[:width], on_stride):
                    plan = self._warmup_runs.get(
                        (training.plan.name, training.plan.seed), training.plan
                    )
                    run = plan.name, plan.seed
                    if run not in logs:
                        logs[run] = open_logs.enter_context(CurveLog(self.log_folder(plan)))
                    logs[run].extend(training.history.points)
                    self._save(training)
                    if training.finished:
                        logs[run].close()
                        trainings = [other for other in trainings if other is not training]
                del training  # its tables are freed before the next one's are read

    def _note_paths(self, plan: Plan) -> dict[str, Path]:
        """Return, by lever, the files of what the plan's levers need from the baseline.

        A baseline leaves such notes for every lever, since a resumed sweep may add any.
        """
        if not self._setup.data.words.has_pairs:
            return {}
        return {
            name: self._folder.baseline_note(note, plan.baseline().name, plan.seed)
            for name in (LEVERS if plan.is_baseline else plan.levers)
            if (note := LEVERS[name].baseline_note)
        }

    def _open(self, plan: Plan) -> Training:
        data = self._setup.data
        notes = {}
        if plan.needs_baseline:
            notes = {n: checkpoint.load_note(path) for n, path in self._note_paths(plan).items()}
        paused = self._folder.checkpoint(plan.name, plan.seed)
        self._saved_at[paused] = time.monotonic()
        if paused.exists():
            return self._stored(plan, notes)
        if plan.is_warmup:
            return begin(data, plan)
        return branch(data, self._stored(plan.warmup(), {}), plan, notes)

    def _stored(self, plan: Plan, notes: dict[str, Matrix]) -> Training:
        path = self._folder.checkpoint(plan.name, plan.seed)
        state, history = checkpoint.load_checkpoint(path, self._setup.data.device)
        return Training(plan, state, history, notes)

    def _save(self, training: Training) -> None:
        plan = training.plan
        history = training.history
        paused = self._folder.checkpoint(plan.name, plan.seed)
        if plan.is_warmup and history.failure:
            self._warmup_failures[plan.name, plan.seed] = history.failure
        elif plan.is_warmup or not training.finished:
            unsaved_seconds = time.monotonic() - self._saved_at[paused]
            if training.finished or unsaved_seconds >= LEAST_SECONDS_APART:
                checkpoint.save_checkpoint(paused, training.state, history)
                self._saved_at[paused] = time.monotonic()
        else:
            if not history.failure:
                self._export(training)
            write_json(self._folder.history(plan.name, plan.seed), history)
            paused.unlink(missing_ok=True)

    def _export(self, training: Training) -> None:
        plan = training.plan
        data = self._setup.data
        if plan.is_baseline:
            paths = self._note_paths(plan)
            for name, note in study_baseline(data, training.state.model, paths).items():
                checkpoint.save_note(paths[name], note)
        vocabulary = data.corpus.vocabulary
        fitted = finish(data, training)
        vectors, planted = np.split(fitted.vectors, [len(vocabulary)])
        if fitted.is_edited:
            spaces = (
                Space(one, data.words) for one in (fitted.model.word_vectors.numpy(), vectors)
            )
            training.history.last_step = exempt_stabilities(*spaces)
        write_vectors(self.vectors_path(plan), Embedding(vocabulary, vectors))
        training.history.vectors_sha256 = file_sha256(self.vectors_path(plan))
        if data.planting:
            checkpoint.save_note(self._folder.planted(plan.name, plan.seed), planted)
