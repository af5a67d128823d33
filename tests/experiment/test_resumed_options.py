"""A resume never changes the method, drops earlier work, or locks a finished sweep."""

import json

import pytest

import softdebias
from softdebias.experiment import setup
from synthetic import QUICK

pytestmark = pytest.mark.usefixtures("no_views", "no_probes", "few_strides")


@pytest.fixture
def sweep_in(cli, corpus, tmp_path):
    def run(*flags, code=0):
        output = cli("sweep", corpus, "--out", tmp_path / "run", *flags, code=code)
        output.variants = json.loads((tmp_path / "run/results.json").read_text())["variants"]
        return output

    return run


SMALL = (*QUICK, "--epochs", 1, "--lambdas", 10, "--pca-ks", 1)


def test_a_stop_while_the_corpus_is_read_keeps_the_options(cli, corpus, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(setup, "load_corpus", stop)
        softdebias.train(corpus, tmp_path, lambda_=3, dim=16, epochs=1)
    cli("train", corpus, "--out", tmp_path, "--resume", "--device", "cpu")
    config = json.loads((tmp_path / "results.json").read_text())["config"]
    assert [config[key] for key in ("lambda", "preset", "dim", "epochs")] == [3, "plain", 16, 1]
    assert not (tmp_path / ".options.toml").exists()


def test_a_bare_resume_of_no_run_is_refused(cli, corpus, tmp_path):
    error = cli("train", corpus, "--out", tmp_path / "typo", "--resume", "--threads", 1, code=2).err
    assert "no run to resume" in error
    assert not (tmp_path / "typo").exists()


def test_benchmarks_add_up_and_a_lost_one_can_be_dropped(sweep_in, tmp_path):
    def scored(output):
        return {key for key in output.variants[0]["scores"] if key.startswith("benchmark/")}

    first, second = tmp_path / "a.txt", tmp_path / "b.txt"
    for path in (first, second):
        path.write_text("".join(f"t1w{n}\tt{n % 3}w0\t{n % 7}\n" for n in range(1, 30)))
    sweep_in(*SMALL, "--benchmark", first)
    assert scored(sweep_in("--resume", "--benchmark", second)) == {"benchmark/a", "benchmark/b"}
    first.unlink()
    assert "--benchmark none" in sweep_in("--resume", code=2).err
    kept = sweep_in("--resume", "--benchmark", "none", "--benchmark", second)
    assert scored(kept) == {"benchmark/b"}


@pytest.mark.parametrize(
    "flags", [("--also", "learning_rate=9"), ("--vary", "learning_rate=0.025,9")]
)
def test_a_baseline_that_diverges_does_not_lock_the_sweep(sweep_in, flags):
    failed = sweep_in(*SMALL, *flags, code=1)
    assert "diverged" in failed.err
    assert [run["name"] for run in failed.variants if not run["scores"]] == [
        "lambda-0_learning-rate-9"
    ]
    later = sweep_in("--resume", "--seeds", 2).variants
    assert {run["seed"] for run in later if run["name"] == "lambda-10"} == {0, 1}


def test_other_lists_are_refused(sweep_in, tmp_path):
    sweep_in(*SMALL, "--words", "english-gender")
    sweep_in("--resume", "--words", "english-gender")
    (tmp_path / "english-gender.toml").write_text('extends = "english-gender"\nexempt = ["t1w1"]')
    error = sweep_in("--resume", "--words", tmp_path / "english-gender.toml", code=2).err
    assert "other content" in error


def test_a_text_that_a_run_was_started_on_is_not_refused_later(sweep_in, monkeypatch):
    def refuse(*_):
        raise softdebias.InputError("text", "a later release refuses this.")

    sweep_in(*SMALL)
    for check in ("corpus.cache.require_ready", "experiment.training_data.require_agreement"):
        monkeypatch.setattr(f"softdebias.{check}", refuse)
    monkeypatch.setattr("softdebias.experiment.training_data.require_fit", refuse)
    assert len(sweep_in("--resume", "--lambdas", 3).variants) == 6
