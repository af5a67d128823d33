"""Two real ranks on loopback. Each fails if it sends a pickle."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from forked import Forked
from loopback import LOOPBACK, free_port, rank_environment
from synthetic import QUICK

WATCHED_RANK = Path(__file__).parents[1] / "watched_rank.py"


def start_ranks(*arguments, **variables):
    """As torchrun would on two machines, where no agent stops one rank when the other dies."""
    shared = rank_environment() | variables
    script = WATCHED_RANK.read_text()
    return [
        Forked(script, *arguments, "--threads", 1, environment=shared | {"RANK": rank})
        for rank in "01"
    ]


def finish(ranks):
    ends = [rank.finish() for rank in ranks]
    return [code for code, *_ in ends], [outputs for _, *outputs in ends]


def test_a_sweep_under_torchrun_gives_the_bytes_of_one_process(corpus, sweep, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", free_port(), WATCHED_RANK]
    command = [*torchrun, "sweep", corpus, "--out", tmp_path, *QUICK, "--lambdas", "0.01,10"]
    done = subprocess.run(
        command, env=os.environ | LOOPBACK, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("No winner") == 1
    assert done.stderr.count("sent JSON") == 2
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("vectors.bin")]
    assert len(written) == 4
    assert all(
        (tmp_path / path).read_bytes() == (sweep.out / path).read_bytes() for path in written
    )


def test_a_shared_training_survives_the_death_of_a_rank(cli, corpus, tmp_path):
    flags = (*QUICK, "--epochs", 8, "--lambda", 10, "--conditional")
    # In this run alone, rank 1 finds other eigenvectors. The last line shows that it is harmless.
    command = ("train", corpus, "--out", tmp_path / "unbroken", *flags)
    codes, outputs = finish(start_ranks(*command, RANK_WITH_FLIPPED_EIGENVECTORS="1"))
    assert codes == [0, 0], outputs
    assert all("sent JSON" in errors for _, errors in outputs)
    assert outputs[1][0] == ""
    cli("train", corpus, "--out", tmp_path / "alone", *flags)
    shared, alone = (
        json.loads((tmp_path / name / "results.json").read_text())["variants"][0]
        for name in ("unbroken", "alone")
    )
    assert shared["tokens_trained"] == alone["tokens_trained"]
    assert shared["scores"]["direct_bias"]["value"] < 0.05
    loss = alone["scores"]["held_out_loss"]["value"]
    assert shared["scores"]["held_out_loss"]["value"] == pytest.approx(loss, rel=0.02)

    out = tmp_path / "broken"
    ranks = start_ranks("train", corpus, "--out", out, *flags)
    while not list(out.glob("checkpoints/lambda-*")) and ranks[0].is_running:
        time.sleep(0.005)
    ranks[1].send_signal(signal.SIGKILL)
    codes, outputs = finish(ranks)
    assert codes == [1, -9]
    assert "lost contact with another rank (" in outputs[0][1]
    assert "Traceback" not in outputs[0][1]
    assert "ran on 2 processes" in cli("train", corpus, "--out", out, "--resume", code=2).err

    assert finish(start_ranks("train", corpus, "--out", out, "--resume"))[0] == [0, 0]
    assert (out / "vectors.bin").read_bytes() == (tmp_path / "unbroken/vectors.bin").read_bytes()
