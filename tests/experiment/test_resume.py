"""Real processes, killed and resumed, end with the bytes of an unbroken run."""

import json
import random
import resource
import shutil
import signal
import threading
import time
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from forked import COMMAND, Forked
from softdebias.experiment import scheduler, stages, workers
from softdebias.experiment.resume import stored_config
from softdebias.experiment.widening import widened
from softdebias.report.tensorboard_logs import CurveLog
from softdebias.results import Point
from softdebias.store import checkpoint
from softdebias.store.folder import RunFolder
from synthetic import QUICK

FLAGS = (*QUICK, "--epochs", "6", "--preset", "thorough", "--swap", "0.5", "--threads", "1")
FLAGS += ("--decorrelation", "100")
# However fast the machine is, the signal must find the run unfinished.
PAUSE_AT_THE_FOURTH_CHECKPOINT = """
import itertools, sys, time
from softdebias.cli import main
from softdebias.store import checkpoint
save, count = checkpoint.save_checkpoint, itertools.count(1)

def save_or_pause(*arguments):
    if next(count) == 4:
        time.sleep(600)
    save(*arguments)

checkpoint.save_checkpoint = save_or_pause
main(sys.argv[1:])
"""
DIE_DURING_A_CHECKPOINT = """
import os, signal, sys, safetensors.torch
from softdebias.cli import main
save = safetensors.torch.save_file

def save_half_and_die(tensors, path, metadata):
    save(tensors, path, metadata)
    os.truncate(path, os.path.getsize(path) // 2)
    os.kill(os.getpid(), signal.SIGKILL)

safetensors.torch.save_file = save_half_and_die
main(sys.argv[1:])
"""
FILL_THE_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))\n"


def curves(out):
    runs = {path.parent for path in out.glob("lambda-*/seed-*/events.*")}
    accumulators = {
        run: EventAccumulator(str(run), purge_orphaned_data=False).Reload() for run in runs
    }
    return {
        (run.relative_to(out), tag): [(event.step, event.value) for event in events.Scalars(tag)]
        for run, events in accumulators.items()
        for tag in ("training/loss", "bias/direct")
    }


def vectors(out):
    return {path.relative_to(out): path.read_bytes() for path in out.rglob("vectors.bin")}


def checkpoint_state(out):
    folder = out / "checkpoints"
    return folder.exists() and folder.stat().st_mtime_ns


def test_every_kind_of_stop_resumes_to_the_same_bytes(cli, corpus, tmp_path):
    cli("train", corpus, "--out", tmp_path / "unbroken", *FLAGS)
    out, moments = tmp_path / "broken", random.Random(0)
    arguments = ["train", str(corpus), "--out", str(out), *FLAGS, "--resume"]

    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        before = checkpoint_state(out)
        process = Forked(PAUSE_AT_THE_FOURTH_CHECKPOINT, *arguments)
        while checkpoint_state(out) == before and process.is_running:
            time.sleep(0.005)
        time.sleep(moments.uniform(0, 0.3))
        process.send_signal(stop)
        code, _, error = process.finish()
        assert code == (-stop if stop == signal.SIGKILL else 128 + stop), error
        assert "Traceback" not in error
        assert ("--resume" in error) == (stop != signal.SIGKILL)

    assert Forked(DIE_DURING_A_CHECKPOINT, *arguments).finish()[0] == -signal.SIGKILL
    assert list(out.glob("checkpoints/.*.partial"))

    code, _, error = Forked(FILL_THE_DISK + COMMAND, *arguments).finish()
    assert code == 1
    assert "free disk space" in error
    assert "Traceback" not in error

    # What a kill leaves inside safetensors' own write, and while the report is written.
    for leftover in (
        "lambda-0/seed-0/.tmpA1b2C3",
        "figures/.a.png.7.partial",
        "tables/.a.7.partial",
    ):
        (out / leftover).parent.mkdir(parents=True, exist_ok=True)
        (out / leftover).touch()

    cli("train", corpus, "--out", out, "--resume")
    assert len(vectors(out)) == 2
    assert vectors(out) == vectors(tmp_path / "unbroken")
    assert curves(out) == curves(tmp_path / "unbroken")
    assert {path.name for path in out.rglob(".*")} <= {".lock"}


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_disk_that_fills_under_tensorboard_gives_an_error_and_no_traceback(tmp_path):
    limits, threads = resource.getrlimit(resource.RLIMIT_FSIZE), set(threading.enumerate())
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"), CurveLog(tmp_path) as log:
            log.extend([Point(step, {"loss": 1.0}) for step in range(1000)])
        for writer in set(threading.enumerate()) - threads:
            writer.join(5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("seconds", [stages.CHECKPOINT_SECONDS, 0])
@pytest.mark.usefixtures("no_views")
def test_checkpoints_come_every_tenth_or_sooner_and_change_nothing(
    cli, corpus, sweep, tmp_path, monkeypatch, seconds
):
    saved, save = [0.0], checkpoint.save_checkpoint

    def recording_save(path, state, history):
        saved.append(state.position.progress)
        save(path, state, history)

    monkeypatch.setattr(checkpoint, "save_checkpoint", recording_save)
    monkeypatch.setattr(stages, "CHECKPOINT_SECONDS", seconds)
    monkeypatch.setattr(scheduler, "LEAST_SECONDS_APART", 0)
    cli("train", corpus, "--out", tmp_path, *QUICK, "--lambda", 10)
    gaps = [after - before for before, after in zip(saved, [*saved[1:], 1], strict=True)]
    assert max(gaps) < (0.1001 if seconds else 0.02)
    assert (tmp_path / "vectors.bin").read_bytes() == (
        sweep.out / "lambda-10/seed-0/vectors.bin"
    ).read_bytes()


@pytest.mark.usefixtures("no_views", "no_probes")
def test_a_checkpoint_that_would_save_only_seconds_is_skipped(cli, corpus, tmp_path, monkeypatch):
    stages_done, saved = [], []
    advance, save = workers.advance_one_stage, checkpoint.save_checkpoint
    four_seconds_a_stage = SimpleNamespace(monotonic=lambda: 4 * len(stages_done))
    monkeypatch.setattr(scheduler, "time", four_seconds_a_stage)
    monkeypatch.setattr(workers, "advance_one_stage", lambda *a: stages_done.append(advance(*a)))
    monkeypatch.setattr(
        checkpoint, "save_checkpoint", lambda *a: saved.append(len(stages_done)) or save(*a)
    )
    cli("train", corpus, "--out", tmp_path, *QUICK, "--lambda", 10, "--warmup", 0.05)
    assert saved == [1, 4, 7, 10]  # the first is the end of the warm-up


@pytest.mark.usefixtures("no_probes", "few_strides")
def test_a_resumed_sweep_skips_what_is_done_and_takes_more_lambdas_and_seeds(
    cli, corpus, sweep, tmp_path
):
    cli("sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", 10, "--pca-ks", "1,3")
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("vectors.bin")}
    cli("sweep", corpus, "--out", tmp_path, "--resume", "--lambdas", 0.01, "--seeds", 2)
    assert all(path.stat().st_mtime_ns == moment for path, moment in written.items())
    assert vectors(tmp_path) == vectors(sweep.out)
    assert curves(tmp_path).keys() == curves(sweep.out).keys()
    variants = json.loads((tmp_path / "results.json").read_text())["variants"]
    assert [(run["name"], run["seed"]) for run in variants] == list(sweep.variants)


def test_a_resume_with_other_inputs_is_refused_with_the_difference(cli, corpus, sweep, tmp_path):
    out = shutil.copytree(sweep.out, tmp_path / "run")
    (tmp_path / "longer.txt").write_text(corpus.read_text() + "he she\n")
    (tmp_path / "jobs.txt").write_text("baker\nbanker\n")
    for arguments, difference in [
        (("sweep", corpus, "--dim", 32), "dim was 24 and is now 32"),
        (("sweep", tmp_path / "longer.txt"), "the corpus has other content"),
        (("sweep", corpus, "--words", tmp_path / "jobs.txt"), "the word set has other content"),
        (("train", corpus), "started by `sweep`"),
    ]:
        assert difference in cli(*arguments, "--out", out, "--resume", code=2).err
    assert (out / "run.json").read_bytes() == (sweep.out / "run.json").read_bytes()

    (out / "checkpoints/warmup.seed-0.safetensors").write_bytes(b"junk")
    assert "damaged" in cli("sweep", corpus, "--out", out, "--resume", "--lambdas", 3, code=2).err


def test_a_mistyped_resume_can_be_taken_back(sweep):
    folder = RunFolder(sweep.out)
    mistyped = replace(stored_config(folder), seeds=30, lambdas=(0.01, 10, 5000))
    meant = widened(replace(mistyped, seeds=1, lambdas=(5,)), mistyped, folder)
    assert (meant.seeds, meant.lambdas) == (2, (0.01, 5, 10))


@pytest.mark.usefixtures("no_probes", "few_strides")
def test_a_resume_keeps_finished_baselines_and_a_new_budget(cli, corpus, tmp_path):
    start = ("sweep", corpus, "--out", tmp_path)
    cli(*start, *QUICK, "--epochs", 1, "--lambdas", 0, "--vary", "window=2", "--pca-ks", 1)
    cli("report", tmp_path, "--quality-budget", 0.5)
    cli(*start, "--resume", "--vary", "window=3", "--pca-ks", 2)
    results = json.loads((tmp_path / "results.json").read_text())
    assert {"pca-1_window-2", "pca-2_window-3"} < results["verdict"]["standings"].keys()
    assert results["verdict"]["quality_budget"] == 0.5
