"""Where users run it: containers, notebooks, pipelines and their own programs."""

import csv
import os
import pickle
import shutil
import subprocess
import sys
from types import SimpleNamespace

import joblib
import matplotlib
import numpy as np
import pytest
import torch
from matplotlib.image import imread

import softdebias
from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.io import resources
from softdebias.skipgram import device
from softdebias.skipgram.loop import Trainer
from synthetic import QUICK
from thread_ranks import on_ranks


def python(*arguments, **settings):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, timeout=180, **settings
    )
    assert done.returncode == 0, done.stderr
    return done


def test_no_home_a_notebooks_backend_no_output_and_an_odd_file_name(corpus, tmp_path):
    name = shutil.copy(corpus, tmp_path / os.fsdecode(b"caf\xe9\x1b[31m.txt"))
    host = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "SOFTDEBIAS_CACHE": ""}
    host["MPLBACKEND"] = "inline"
    command = ("-m", "softdebias", "train", name, "--out", tmp_path / "out", *QUICK)
    done = python(*command, env=os.environ | host, umask=0o002, preexec_fn=lambda: os.close(1))
    assert b"caf\\udce9\\x1b[31m.txt" in done.stderr
    assert b"\x1b" not in done.stderr
    assert done.stderr.count(b"tokens/s") <= 3
    assert (tmp_path / "out/report.html").exists()


def test_run_files_follow_the_umask(sweep):
    os.umask(umask := os.umask(0))
    modes = {path.stat().st_mode & 0o777 for path in sweep.out.rglob("[!.]*") if path.is_file()}
    assert modes == {0o666 & ~umask}


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/job/step",
            {
                "job/memory.max": "1000",
                "job/step/memory.max": "max",
                "job/cpu.max": "250000 100000",
                "cpu.max": "max 100000",
            },
        ),
        (
            "4:memory:/job/step\n3:cpu,cpuacct:/job",
            {
                "memory/job/memory.limit_in_bytes": "1000",
                "cpu/job/cpu.cfs_quota_us": "250000",
                "cpu/job/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_the_limits_of_nested_control_groups(tmp_path, monkeypatch, own, files):
    monkeypatch.setattr(resources, "CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(resources, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 77)
    (tmp_path / "own").write_text(own)
    assert resources.available_cores() == 77
    assert device.free_memory(torch.device("cpu")) > 10**6
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert resources.available_cores() == 3
    assert device.free_memory(torch.device("cpu")) == 0


def test_torch_running_out_of_memory(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "initial_state", lambda *_: torch.empty(2**60))
    assert "out of memory" in cli("train", corpus, "--out", tmp_path, *QUICK, code=1).err


def test_the_hosts_settings_change_nothing_and_are_left_alone(corpus, tmp_path, painted_figures):
    (tmp_path / "text.csv").write_text(f"text\n{corpus.read_text()}")
    options = {"epochs": 1, "dim": 16}
    plain = softdebias.train(tmp_path / "text.csv", tmp_path / "plain", **options)
    torch.set_default_dtype(torch.float64)
    try:
        with matplotlib.rc_context({"text.usetex": True, "font.size": 40}), torch.autocast("cpu"):
            hosted = softdebias.train(tmp_path / "text.csv", tmp_path / "hosted", **options)
            assert (torch.get_default_dtype(), matplotlib.rcParams["font.size"]) == (
                torch.float64,
                40,
            )
    finally:
        torch.set_default_dtype(torch.float32)
    assert np.array_equal(plain.vectors, hosted.vectors)
    pictures = [imread(tmp_path / run / "figures/neutral-words.png") for run in ("plain", "hosted")]
    assert pictures[0].min() < pictures[0].max()  # not blank
    assert np.array_equal(*pictures)
    assert csv.field_size_limit() == 131_072


def test_errors_cross_between_processes():
    error = softdebias.InputError("file", "problem", 3)
    error.add_note("hint")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.__notes__) == (type(error), str(error), ["hint"])


def test_auto_passes_over_a_gpu_that_cannot_run_a_kernel(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert (device.choose_device("auto").type, "no kernel image" in caplog.text) == ("cpu", True)
    with pytest.raises(softdebias.InputError, match="no kernel image"):
        device.choose_device("cuda")


@pytest.mark.parametrize(
    ("devices", "has_nccl", "group"),
    [
        (("cuda:0", "cuda:1"), True, "nccl"),
        (("cuda:0", "cuda:0"), True, None),
        (("cuda:0", "cpu"), True, None),
        (("cuda:0", "cuda:1"), False, None),
    ],
)
def test_ranks_use_nccl_only_if_each_has_its_own_gpu(monkeypatch, devices, has_nccl, group):
    def properties(device):
        return SimpleNamespace(uuid=f"gpu {device.index}")

    monkeypatch.setattr(torch.cuda, "get_device_properties", properties)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(torch.distributed, "new_group", lambda backend: backend)
    chosen = on_ranks(lambda ranks: ranks.on(torch.device(devices[ranks.rank])).gpu_group)
    assert chosen == [group, group]


@pytest.mark.parametrize(("window", "negatives"), [(10, 15), (30, 5), (5, 30), (30, 30)])
def test_wide_windows_and_many_negatives_train(corpus, tmp_path, window, negatives):
    (tmp_path / "text").write_text(corpus.read_text().replace("\n", " "))
    config = Config(window=window, negatives=negatives, epochs=2, subsample=0)
    trainer = Trainer(load_corpus([str(tmp_path / "text")], config), config, torch.device("cpu"))
    losses = [values["loss"] for values in trainer.train(trainer.initial_state(0))]
    assert max(losses[5:]) < 0.85 * losses[0]
