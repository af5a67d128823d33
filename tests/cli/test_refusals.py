"""Bad input gets a clear error and a non-zero exit, and nothing is written or lost."""

import pytest
import torch

from forked import COMMAND, Forked
from softdebias.store.folder import RunFolder
from synthetic import QUICK

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "no such file"),
        ("", "the corpus has no words"),
        (" \n\n...\n", "the corpus has no words"),
        ("he and she", "no word occurs 5 times"),
        ("he and she saw cats\n" * 9, "only 1 of the 15 definitional pairs"),
    ],
)
def test_an_unusable_corpus(cli, tmp_path, command, text, message):
    if text is not None:
        (tmp_path / "corpus.txt").write_text(text)
    error = cli(command, tmp_path / "corpus.txt", "--out", tmp_path / "out", code=2).err
    assert f"corpus.txt: {message}" in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--lambda", "-1"], "--lambda: must be a number at least 0"),
        (["--lambda", "nan"], "--lambda: must be a number"),
        (["--epochs", "1.5"], "--epochs: must be a whole number from 1"),
        (["--warmup", "1"], "--warmup: must be a number above 0 and below 1"),
        (["--direction", "free"], "must be 'frozen' or 'tracked'"),
        (["--device", "tpu"], "--device: must be auto, cpu, cuda or cuda:N"),
        (["--device", f"cuda:{torch.cuda.device_count()}"], "Use --device cpu"),
        (["--encoding", "klingon"], "--encoding: must be an encoding"),
        (["--k", "16"], "15 pairs in 100 dimensions give 1 to 15 directions"),
        (["--lambdas", "1,10"], "train does not take --lambdas"),
        (["--swap-names"], "Add --swap"),
        (["--reference", "absent.bin"], "absent.bin: no such file"),
        (["--words", "absent.toml"], "absent.toml: no such file"),
    ],
)
def test_an_option_out_of_range(cli, corpus, tmp_path, flags, message):
    assert message in cli("train", corpus, "--out", tmp_path / "out", *flags, code=2).err
    assert not (tmp_path / "out").exists()


def test_a_model_that_does_not_fit_in_memory(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("softdebias.experiment.training_data.free_memory", lambda device: 10**6)
    assert "Lower --dim" in cli("train", corpus, "--out", tmp_path / "out", code=2).err


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_a_folder_that_holds_another_run(cli, corpus, sweep, command):
    before = contents(sweep.out)
    assert "holds another run" in cli(command, corpus, "--out", sweep.out, code=2).err
    assert contents(sweep.out) == before


def test_a_users_own_files_are_never_overwritten(cli, corpus, vectors_file, tmp_path):
    (tmp_path / "vectors.bin").write_text("mine")
    for resume in ([], ["--resume"]):
        assert (
            "would be overwritten" in cli("train", corpus, "--out", tmp_path, *resume, code=2).err
        )
    assert "is a file" in cli("train", corpus, "--out", tmp_path / "vectors.bin/run", code=2).err
    debias = ("debias", vectors_file, "--method", "hard", "--out")
    assert "exists already" in cli(*debias, tmp_path / "vectors.bin", code=2).err
    assert "does not say a format" in cli(*debias, tmp_path / "out.npy", code=2).err
    assert contents(tmp_path) == {tmp_path / "vectors.bin": b"mine"}


def test_a_folder_with_other_files_is_used(cli, corpus, tmp_path):
    (tmp_path / "log.txt").write_text("mine")
    cli("train", corpus, "--out", tmp_path, *QUICK)
    assert (tmp_path / "log.txt").read_text() == "mine"


def test_a_second_process_on_the_same_folder(corpus, tmp_path):
    with RunFolder(tmp_path).locked():
        code, _, error = Forked(COMMAND, "train", corpus, "--out", tmp_path).finish()
    assert code == 2
    assert "another softdebias process" in error
    assert "Traceback" not in error
    assert not contents(tmp_path)
