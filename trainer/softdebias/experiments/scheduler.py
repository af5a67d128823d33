"""Taking trainings from wherever they stand in a run's folder to their exported vectors."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from softdebias.errors import DivergedError
from softdebias.experiments import history as histories
from softdebias.experiments.checkpoint import (
    checkpoint_progress,
    load_checkpoint,
    load_leanings,
    save_checkpoint,
    save_leanings,
)
from softdebias.experiments.folder import RunFolder
from softdebias.experiments.history import History
from softdebias.experiments.jobs import Job, branch, first_state
from softdebias.experiments.plans import Plan
from softdebias.experiments.setup import Setup
from softdebias.experiments.workers import Workers
from softdebias.geometry.subspace import Matrix
from softdebias.posthoc.hard import hard_debias
from softdebias.reporting.tensorboard_logs import CurveLog
from softdebias.results import read_json, write_json
from softdebias.training.decorrelation import leaning_scores
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import read_vectors
from softdebias.vectors.writing import write_vectors

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}, {rate_fmt}{postfix}"


class Scheduler:
    def __init__(
        self, setup: Setup, folder: RunFolder, vectors_path: Callable[[Plan], Path]
    ) -> None:
        self._setup = setup
        self._folder = folder
        self._warmup_runs: dict[int, str] = {}
        self.vectors_path = vectors_path

    def history(self, plan: Plan) -> History:
        path = self._folder.history(plan.name, plan.seed)
        return read_json(path, History, histories.FORMAT_VERSION)

    def vectors(self, plan: Plan) -> Matrix:
        return read_vectors(self.vectors_path(plan)).vectors

    def train(self, plans: list[Plan], workers: Workers, progress: bool) -> None:
        waiting = [plan for plan in plans if not self._is_done(plan)]
        first_of_seed = {plan.seed: plan for plan in reversed(waiting)}
        warmups = [first_of_seed[seed].warmup() for seed in sorted(first_of_seed)]
        # A warm-up's curves show up in the run that will go on from it.
        self._warmup_runs = {seed: plan.name for seed, plan in first_of_seed.items()}
        share_left = sum(map(self._share, warmups + waiting))
        with tqdm(
            total=round(share_left * self._setup.tokens_to_see),
            unit=" tokens",
            unit_scale=True,
            bar_format=_BAR,
            smoothing=0.02,
            mininterval=0.5,
            disable=not (progress and waiting),
        ) as bar:
            self._run(warmups, workers, bar)
            self._run([plan for plan in waiting if not plan.config.decorrelation], workers, bar)
            self._run([plan for plan in waiting if plan.config.decorrelation], workers, bar)
            bar.total = bar.n

    def _is_done(self, plan: Plan) -> bool:
        """The history is written last, so it vouches for the vectors."""
        if not self._folder.history(plan.name, plan.seed).exists():
            return False
        if plan.is_plain and not self._folder.leanings(plan.seed).exists():
            return False
        return self.vectors_path(plan).exists() or self.history(plan).failure is not None

    def _share(self, plan: Plan) -> float:
        """How much of a whole run the plan still has to train."""
        warmup = plan.config.warmup
        start = 0.0 if plan.is_warmup or plan.restarts else warmup
        reached = checkpoint_progress(self._folder.checkpoint(plan.name, plan.seed))
        return max(0.0, (warmup if plan.is_warmup else 1.0) - max(start, reached))

    def _run(self, waiting: list[Plan], workers: Workers, bar: "tqdm[NoReturn]") -> None:
        def on_stride(share: float, loss: float) -> None:
            bar.set_postfix_str(f"loss {loss:.2f}", refresh=False)
            bar.update(min(round(share * self._setup.tokens_to_see), (bar.total or 0) - bar.n))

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
                    plan = job.plan
                    run = (self._warmup_runs[plan.seed] if plan.is_warmup else plan.name, plan.seed)
                    if run not in logs:
                        logs[run] = open_logs.enter_context(CurveLog(self._folder.variant(*run)))
                    logs[run].extend(job.history.points)
                    self._save(job)
                    if job.finished:
                        logs[run].close()
                jobs = [job for job in jobs if not job.finished]

    def _open(self, plan: Plan) -> Job:
        setup, folder = self._setup, self._folder
        if (checkpoint := folder.checkpoint(plan.name, plan.seed)).exists():
            job = Job(plan, *load_checkpoint(checkpoint, setup.device))
        elif plan.is_warmup:
            job = Job(plan, first_state(setup, plan.seed), History())
        else:
            warmup = folder.checkpoint(plan.warmup().name, plan.seed)
            job = branch(setup, plan, *load_checkpoint(warmup, setup.device))
        if plan.config.decorrelation:
            job.leanings = load_leanings(folder.leanings(plan.seed))
        return job

    def _save(self, job: Job) -> None:
        plan, setup = job.plan, self._setup
        checkpoint = self._folder.checkpoint(plan.name, plan.seed)
        if job.history.failure and plan.is_plain:  # all else is measured against this one
            raise DivergedError(job.history.failure)
        if plan.is_warmup or not job.finished:
            save_checkpoint(checkpoint, job.state, job.history)
            return
        if not job.history.failure:
            vectors = job.state.model.inputs.cpu().numpy()
            if plan.is_plain:
                contexts = job.state.model.outputs.cpu().numpy()
                scores = leaning_scores(vectors, contexts, setup.words)
                save_leanings(self._folder.leanings(plan.seed), scores)
            if plan.config.refit:
                vectors = hard_debias(vectors, setup.words, setup.k, names=True)
            write_vectors(self.vectors_path(plan), Embedding(setup.corpus.vocabulary, vectors))
        write_json(self._folder.history(plan.name, plan.seed), job.history)
        checkpoint.unlink(missing_ok=True)
