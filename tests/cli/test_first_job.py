"""What a newcomer sees: a short help, few lines, and the file to use."""

import re
from pathlib import Path

import pytest

import softdebias
from softdebias.cli import arguments, main
from softdebias.config.options import flag_of, options_of
from softdebias.methods.posthoc.table import METHODS
from softdebias.report import endings
from synthetic import QUICK

pytestmark = pytest.mark.usefixtures("no_views", "no_probes", "few_strides")


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def printed(*arguments):
        with pytest.raises(SystemExit):
            main(arguments)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("command", ["train", "sweep", "compare", "evaluate", "debias"])
def test_help_is_short_and_help_all_is_whole(help_of, command):
    assert len(help_of(command, "--help").splitlines()) <= 50
    assert "--decorrelation" not in help_of(command, "--help")
    flags = set(re.findall(r"--[\w-]+", help_of(command, "--help-all")))
    assert {
        flag_of(key) for key, one in options_of(command).items() if not one.is_function
    } <= flags


def test_help_lists_every_post_hoc_method(help_of):
    assert METHODS.keys() <= set(re.findall(r"[\w-]+", help_of("debias", "--help")))


def test_a_sweep_ends_with_a_real_file_and_warns_once(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(endings, "NOTABLE_MEGABYTES", 0)
    evaded = ("--direction", "frozen", "--no-hold-pairs", "--lambdas", 100, "--seeds", 2)
    output = cli("sweep", corpus, "--out", tmp_path, *QUICK, *evaded)
    assert Path(re.match(r"Vectors: ([^,]+)", output.raw.splitlines()[-1])[1]).is_file()
    assert output.err.count("has left the penalised") == 1
    assert "you can delete checkpoints/" in output.out


def test_inspect_says_when_vectors_are_debiased(cli, vectors_file, tmp_path):
    softdebias.debias(vectors_file, "hard", out=tmp_path / "hard.bin")
    assert "seem to be debiased" in cli("inspect", tmp_path / "hard.bin", "he").out
    assert "seem to be debiased" not in cli("inspect", vectors_file, "he").out


def test_the_default_dimension_is_refused_beside_vectors_of_another(
    cli, corpus, vectors_file, tmp_path
):
    flags = ("--out", tmp_path, "--init", vectors_file, "--dim", 100)
    assert "sets the dimension, to 20" in cli("train", corpus, *flags, code=2).err


def test_the_limit_on_trainings_counts_baselines(cli, corpus, tmp_path):
    flags = ("--out", tmp_path, "--lambdas", 10, "--seeds", 6000)
    assert "12,000 trainings" in cli("sweep", corpus, *flags, code=2).err


def test_the_help_of_debias_lists_every_method():
    listed = arguments._METHODS.replace(" (recommended)", "").replace(" or ", ", ").split(", ")
    assert sorted(listed) == sorted(METHODS)
