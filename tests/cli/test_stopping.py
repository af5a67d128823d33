"""Ctrl-C and SIGTERM end a command wherever they find it, and leave no scratch files."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from forked import SELDOM_COLLECTING
from loopback import rank_environment
from synthetic import QUICK

# Runs a command. Its first call of `target` gets the signal, inside one kind of library code.
INTERRUPTED = """
import contextlib, ctypes, multiprocessing, pkgutil, signal, sys
from softdebias.cli import main

multiprocessing.set_start_method("spawn")  # as on macOS: a semaphore left behind gives a warning
target, place, number, *arguments = sys.argv[1:]

def plain():
    signal.raise_signal(int(number))

def c_callback():  # as LLVM calls numba, where Python prints an exception and drops it
    ctypes.CFUNCTYPE(None)(plain)()

def destructor():
    type("Doomed", (), {"__del__": lambda self: plain()})()

def bare_except():
    with contextlib.suppress(BaseException):
        plain()

def wrapping():  # as compiled modules do when they are imported
    try:
        plain()
    except BaseException as error:
        raise ImportError from error

owner, name = target.rsplit(".", 1)
owner = pkgutil.resolve_name(owner)
original = getattr(owner, name)

def interrupted(*args):
    setattr(owner, name, original)
    globals()[place]()
    return original(*args)

setattr(owner, name, interrupted)
sys.exit(main(arguments))
"""


def run_interrupted(target, place, stop, *arguments, on_ctrl_c=signal.SIG_DFL, **environment):
    script = SELDOM_COLLECTING + INTERRUPTED
    return subprocess.run(
        [sys.executable, "-c", script, target, place, *map(str, (int(stop), *arguments))],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, on_ctrl_c),
    )


@pytest.mark.parametrize(
    ("place", "stop"),
    [
        ("c_callback", signal.SIGTERM),
        ("destructor", signal.SIGINT),
        ("bare_except", signal.SIGTERM),
        ("wrapping", signal.SIGINT),
    ],
)
def test_no_library_can_swallow_a_stop(vectors_file, tmp_path, place, stop):
    debias = ("debias", vectors_file, "--method", "pca", "--out", tmp_path / "out.bin")
    done = run_interrupted("os.fsync", place, stop, *debias)  # its scratch file exists by then
    assert done.returncode == 128 + stop, done.stderr
    assert done.stderr.endswith("\nsoftdebias: stopped.\n")
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_stop_while_tokenising_leaves_nothing_in_the_cache(corpus, tmp_path):
    train = ("train", corpus, "--out", tmp_path / "run", *QUICK)
    commit, cache = "softdebias.corpus.cache._commit", tmp_path / "cache"
    done = run_interrupted(commit, "plain", signal.SIGTERM, *train, SOFTDEBIAS_CACHE=str(cache))
    assert done.returncode == 143, done.stderr
    assert done.stderr.endswith("stopped. Run the same command with --resume to go on.\n")
    assert not list(cache.iterdir())
    assert [path.name for path in (tmp_path / "run").iterdir()] == [".options.toml"]


def test_a_stop_names_the_folder_that_the_command_chose(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run_interrupted(
        "softdebias.cli.commands.train", "plain", signal.SIGTERM, "train", corpus
    )
    assert done.stderr.endswith("with --out runs/train --resume to go on.\n")


def test_a_rank_that_waits_for_the_others_can_be_stopped(corpus, tmp_path):
    command = [sys.executable, "-m", "softdebias", "train", corpus, "--out", tmp_path]
    environment = rank_environment() | {"RANK": "0"}
    address = environment["MASTER_ADDR"], int(environment["MASTER_PORT"])
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as rank:
        try:
            while rank.poll() is None:  # once it listens, it is in torch's native code
                with socket.socket() as probe:
                    if probe.connect_ex(address) == 0:
                        break
                time.sleep(0.05)
            rank.terminate()
            error = rank.communicate(timeout=30)[1]
        finally:
            rank.kill()
    assert rank.returncode == 143, error
    assert error.count("softdebias: stopped.") == 1


def test_a_background_job_that_was_told_to_ignore_ctrl_c_goes_on(vectors_file, tmp_path):
    debias = ("debias", vectors_file, "--method", "pca", "--out", tmp_path / "out.bin")
    done = run_interrupted("os.fsync", "plain", signal.SIGINT, *debias, on_ctrl_c=signal.SIG_IGN)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.bin").exists()


def test_the_handlers_are_put_back(cli, tmp_path):
    before = [signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM)]
    cli("report", tmp_path, code=2)
    assert [signal.getsignal(stop) for stop in (signal.SIGINT, signal.SIGTERM)] == before
