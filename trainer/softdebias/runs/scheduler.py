"""Taking trainings from wherever they stand in a run's folder to their exported vectors."""

from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from softdebias.files.reading import file_sha256
from softdebias.geometry.subspace import Matrix
from softdebias.levers.table import LEVERS
from softdebias.notices import progress_bar
from softdebias.reporting.tensorboard_logs import CurveLog
from softdebias.runs.jobs import Job, branch, conclude, first_state
from softdebias.runs.plans import Plan
from softdebias.runs.setup import Setup
from softdebias.runs.workers import Workers
from softdebias.store import checkpoint
from softdebias.store.folder import RunFolder
from softdebias.store.records import History, damaged, not_as_written, read_json, write_json
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import read_vectors
from softdebias.vectors.writing import write_vectors

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}, {rate_fmt}{postfix}"


class Scheduler:
    def __init__(self, setup: Setup, folder: RunFolder) -> None:
        self._setup, self._folder = setup, folder
        self._warmup_runs: dict[tuple[str, int], Plan] = {}
        self._warmup_failures: dict[tuple[str, int], str] = {}

    def vectors_path(self, plan: Plan) -> Path:
        if plan == self._setup.agenda.product:
            return self._folder.product
        return self._folder.vectors(plan.name, plan.seed)

    def log_folder(self, plan: Plan) -> Path:
        if self._setup.agenda.is_noise_floor(plan):
            return self._folder.noise_floor(plan.name, plan.seed)
        return self._folder.variant(plan.name, plan.seed)

    def history(self, plan: Plan) -> History:
        return read_json(self._folder.history(plan.name, plan.seed), History)

    def vectors(self, plan: Plan) -> Matrix:
        return read_vectors(self.vectors_path(plan)).vectors

    def riders(self, plan: Plan) -> Matrix:
        return checkpoint.load_note(self._folder.riders(plan.name, plan.seed))

    def train(self, workers: Workers, progress: bool) -> None:
        waiting = [plan for plan in self._setup.agenda.trained if not self._is_done(plan)]
        for plan in waiting:  # a warm-up's curves show up in the first run to go on from it
            self._warmup_runs.setdefault((plan.warmup().name, plan.seed), plan)
        warmups = [plan.warmup() for plan in self._warmup_runs.values()]
        left = sum(self._share(p) * self._setup.tokens_to_see(p) for p in warmups + waiting)
        with progress_bar(
            progress and bool(waiting),
            total=round(left),
            unit=" tokens",
            bar_format=_BAR,
            smoothing=0.02,
        ) as bar:
            self._run(warmups, workers, bar)
            for needs_baseline in (False, True):
                ready = [plan for plan in waiting if plan.needs_baseline == needs_baseline]
                self._run([plan for plan in ready if not self._inherit_failure(plan)], workers, bar)
            bar.total = bar.n

    def failure(self, plan: Plan) -> str | None:
        has_ended = self._folder.history(plan.name, plan.seed).exists()
        return self.history(plan).failure if has_ended else None

    def _inherit_failure(self, plan: Plan) -> bool:
        """Record it, if the warm-up or the baseline that the plan rests on has diverged."""
        failure = self._warmup_failures.get((plan.warmup().name, plan.seed))
        if plan.needs_baseline:
            failure = failure or self.failure(plan.baseline())
        if failure:
            write_json(self._folder.history(plan.name, plan.seed), History(failure=failure))
        return bool(failure)

    def _is_done(self, plan: Plan) -> bool:
        """The history is written last, so it vouches for the vectors."""
        if not self._folder.history(plan.name, plan.seed).exists():
            return False
        paths = [self.vectors_path(plan)]
        if plan.is_baseline:
            paths += self._note_paths(plan).values()
        if self._setup.planting:
            paths.append(self._folder.riders(plan.name, plan.seed))
        history = self.history(plan)
        if history.failure or not all(map(Path.exists, paths)):
            return history.failure is not None
        if not history.points:
            raise not_as_written(self._folder.history(plan.name, plan.seed), "it has no points")
        if history.vectors_sha256 not in (None, file_sha256(paths[0])):
            raise damaged(paths[0], "it has changed since it was trained")
        return True

    def _share(self, plan: Plan) -> float:
        """How much of a whole run the plan still has to train."""
        warmup = plan.config.warmup
        start = 0.0 if plan.is_warmup or plan.restarts else warmup
        reached = checkpoint.checkpoint_progress(self._folder.checkpoint(plan.name, plan.seed))
        return max(0.0, (warmup if plan.is_warmup else 1.0) - max(start, reached))

    def _run(self, waiting: list[Plan], workers: Workers, bar: "tqdm[NoReturn]") -> None:
        def on_stride(tokens: float, loss: float) -> None:
            bar.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            bar.update(min(round(tokens), (bar.total or 0) - bar.n))

        waiting, jobs = list(waiting), list[Job]()
        logs: dict[tuple[str, int], CurveLog] = {}
        with ExitStack() as open_logs:
            while waiting or jobs:
                width = workers.width(len(waiting) + len(jobs))
                while waiting and len(jobs) < width:
                    jobs.append(self._open(waiting.pop(0)))
                bar.set_description_str(
                    ", ".join(dict.fromkeys(j.plan.name for j in jobs[:width][:3])), refresh=False
                )
                jobs[:width] = workers.advance(jobs[:width], on_stride)
                for job in jobs[:width]:
                    plan = self._warmup_runs.get((job.plan.name, job.plan.seed), job.plan)
                    run = plan.name, plan.seed
                    if run not in logs:
                        logs[run] = open_logs.enter_context(CurveLog(self.log_folder(plan)))
                    logs[run].extend(job.history.points)
                    self._save(job)
                    if job.finished:
                        logs[run].close()
                jobs = [job for job in jobs if not job.finished]

    def _note_paths(self, plan: Plan) -> dict[str, Path]:
        """A baseline leaves notes for every lever, since a resumed sweep may add any."""
        return {
            name: self._folder.baseline_note(note, plan.baseline().name, plan.seed)
            for name in (LEVERS if plan.is_baseline else plan.levers)
            if (note := LEVERS[name].baseline_note)
        }

    def _open(self, plan: Plan) -> Job:
        setup, own = self._setup, self._folder.checkpoint(plan.name, plan.seed)
        if plan.is_warmup and not own.exists():
            return Job(plan, first_state(setup, plan), History())
        start = own if own.exists() else self._folder.checkpoint(plan.warmup().name, plan.seed)
        job = Job(plan, *checkpoint.load_checkpoint(start, setup.device))
        if plan.needs_baseline:
            job.notes = {n: checkpoint.load_note(p) for n, p in self._note_paths(plan).items()}
        if start != own:
            branch(setup, job)
        return job

    def _save(self, job: Job) -> None:
        plan, setup = job.plan, self._setup
        own = self._folder.checkpoint(plan.name, plan.seed)
        if plan.is_warmup and job.history.failure:
            self._warmup_failures[plan.name, plan.seed] = job.history.failure
            return
        if plan.is_warmup or not job.finished:
            checkpoint.save_checkpoint(own, job.state, job.history)
            return
        if plan.is_baseline and not job.history.failure:
            for name, path in self._note_paths(plan).items():
                note = LEVERS[name].study_baseline(job.state.model, setup.words)
                checkpoint.save_note(path, note)
        if not job.history.failure:
            vectors, riders = conclude(setup, job)
            write_vectors(self.vectors_path(plan), Embedding(setup.corpus.vocabulary, vectors))
            job.history.vectors_sha256 = file_sha256(self.vectors_path(plan))
            if riders is not None:
                checkpoint.save_note(self._folder.riders(plan.name, plan.seed), riders)
        write_json(self._folder.history(plan.name, plan.seed), job.history)
        own.unlink(missing_ok=True)
