"""Files that were damaged, edited or moved, and views that fail."""

import errno
import json
import shutil

import pytest

from softdebias.attribute import loading
from softdebias.commands import analyze
from synthetic import PAIRS, QUICK

pytestmark = pytest.mark.usefixtures("few_strides")


@pytest.fixture
def out(sweep, tmp_path):
    return shutil.copytree(sweep.out, tmp_path / "run")


@pytest.mark.parametrize(
    "name", ["checkpoints/warmup.seed-0.safetensors", "lambda-0/seed-0/vectors.bin"]
)
def test_zeroed_bytes_are_noticed(cli, corpus, out, name):
    content = (out / name).read_bytes()
    (out / name).write_bytes(content[:-60] + bytes(40) + content[-20:])
    error = cli("sweep", corpus, "--out", out, "--resume", "--lambdas", 3, code=2).err
    assert f"{name}: the file is damaged" in error


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("run.json", lambda record: record["config"].update(dim="many")),
        ("run.json", lambda record: record["config"].update(vary={"nothing": [1]})),
        ("run.json", None),
        ("lambda-0/seed-0/training.json", lambda record: record.update(points=[])),
        ("results.json", lambda record: record.update(variants=[])),
        ("results.json", None),
    ],
)
def test_an_edited_run_file_is_named(cli, corpus, out, name, edit):
    record = json.loads((out / name).read_text())
    if edit:
        edit(record)
    (out / name).write_text(json.dumps(record) if edit else '{"config": {"a": ' + "[" * 99_999)
    command = (
        ("report", out) if name == "results.json" else ("sweep", corpus, "--out", out, "--resume")
    )
    assert f"{name}: this is not as softdebias wrote it" in cli(*command, code=2).err


@pytest.mark.usefixtures("no_views")
def test_a_run_keeps_its_words_when_their_file_moves(cli, corpus, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"definitional": PAIRS}))
    command = ("train", corpus, "--out", tmp_path / "out", *QUICK, "--resume")
    cli(*command, "--words", tmp_path / "a.json", "--refit")
    (tmp_path / "a.json").rename(tmp_path / "b.json")
    assert "definitional 15/15, wordsim" in cli(*command, "--verbose").err
    cli(*command, "--words", tmp_path / "b.json")
    swapping = ("--words", tmp_path / "b.json", "--swap", 0.5, "--swap-names")
    assert (
        "none of the word set's `names`"
        in cli("train", corpus, "--out", tmp_path / "x", *swapping, code=2).err
    )


@pytest.mark.usefixtures("no_views")
def test_an_edit_of_the_built_in_words_blocks_no_run(cli, corpus, tmp_path, monkeypatch):
    cli("train", corpus, "--out", tmp_path / "out", *QUICK)
    text = (loading.BUILT_IN_FOLDER / "english-gender.toml").read_text()
    (tmp_path / "english-gender.toml").write_text(text.replace('"acrobat", ', ""))
    monkeypatch.setattr(loading, "BUILT_IN_FOLDER", tmp_path)
    assert "/326" in cli("train", corpus, "--out", tmp_path / "out", "--resume", "--verbose").err


def test_a_failing_report_costs_no_vectors(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("softdebias.experiment.recording.publish", lambda *_: 1 / 0)
    assert "The report failed" in cli("train", corpus, "--out", tmp_path, *QUICK).err
    cli("report", tmp_path)
    assert (tmp_path / "vectors.bin").exists()


def test_a_failed_study_can_be_run_again(cli, vectors_file, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(analyze, "log_study", lambda *_: (tmp_path / "absent").read_text())
        cli("analyze", vectors_file, "--out", tmp_path, "--k", 1, code=1)
    cli("analyze", vectors_file, "--out", tmp_path, "--k", 1)
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("error", [NotImplementedError(), OSError(errno.ENOLCK, "No locks")])
@pytest.mark.usefixtures("no_views")
def test_a_file_system_without_locks_is_named_and_used(cli, corpus, tmp_path, monkeypatch, error):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr("softdebias.store.folder.FileLock.acquire", refuse)
    assert "has no locks" in cli("train", corpus, "--out", tmp_path, *QUICK).err
