"""Where real ranks meet in tests."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def rank_environment():
    """What torchrun gives each of two ranks, but for RANK."""
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
    return os.environ | LOOPBACK | meeting


@contextmanager
def tensorboard_on(folder, *flags):
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", folder, *flags]
    command += ["--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(
                found[0] for line in server.stderr if (found := re.search(r"http://127\S+", line))
            )
        finally:
            server.terminate()
