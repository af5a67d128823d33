"""Work in forked copies of the command gives what the command itself would."""

import signal
import sys
import time

import psutil
import pytest

from forked import Forked
from softdebias.io.forks import in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the command forks only on Linux")

ALLOWED = (
    "import os, signal, sys, time, warnings; from softdebias.io.forks import *; allow_forks()\n"
)


def output_of(script):
    code, output, errors = Forked(ALLOWED + script).finish()
    assert (code, errors) == (0, "")
    return output.strip()


def test_items_are_dealt_to_processes_and_come_back_in_order():
    script = """
done = in_forks(lambda n: (n * n, os.getpid()), range(7), 3)
print([square for square, _ in done], len({process for _, process in done}))
"""
    assert output_of(script) == "[0, 1, 4, 9, 16, 25, 36] 3"


def test_a_program_that_calls_us_is_never_forked():
    assert set(in_forks(lambda _: psutil.Process().pid, range(4), 4)) == {psutil.Process().pid}


@pytest.mark.parametrize(
    "fault", ["1 / 0", "os.kill(os.getpid(), 9)", "sys.exit(0)", "warnings.warn('odd')"]
)
def test_the_share_of_a_child_that_fails_is_done_again_and_it_prints_nothing(fault):
    script = f"""
parent = os.getpid()
def work(n):
    if os.getpid() != parent:
        os.write(2, b"noise")
        {fault}
        return "wrong"
    return n
print(in_forks(work, range(4), 2))
"""
    assert output_of(script) == "[0, 1, 2, 3]"


def test_forks_work_under_a_launcher_that_ignores_ended_children():
    script = "signal.signal(signal.SIGCHLD, signal.SIG_IGN); print(forked(lambda: 7)())"
    assert output_of(script) == "7"


def test_work_is_done_although_the_system_refuses_a_fork():
    script = """
def refuse():
    raise BlockingIOError
os.fork = refuse
print(in_forks(abs, [-1, -2, -3], 3))
"""
    assert output_of(script) == "[1, 2, 3]"


def test_a_child_ends_with_a_killed_command_and_removes_its_scratch(tmp_path):
    script = """
from pathlib import Path
from softdebias.cli.stopping import exiting_on_stop
from softdebias.io.scratch import scratch_folder
def work():
    with scratch_folder(Path(sys.argv[1])) as folder:
        (folder / str(os.getpid())).touch()
        time.sleep(60)
with exiting_on_stop("stopped"):
    forked(work)()
"""
    command = Forked(ALLOWED + script, tmp_path)
    while not (marks := list(tmp_path.glob("*/[0-9]*"))) and command.is_running:
        time.sleep(0.005)
    command.send_signal(signal.SIGKILL)
    command.finish()
    deadline = time.monotonic() + 30
    while marks[0].exists() and time.monotonic() < deadline:
        time.sleep(0.005)
    assert not marks[0].exists()
