"""Calls inside a program that has threads, forks and settings of its own."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import softdebias
from forked import Forked

QUICK = {"epochs": 1, "dim": 16, "swap": 0.5, "decorrelation": 1, "preset": "thorough"}
FORKING = """
import os
import numpy as np
import torch
from softdebias import Word2Vec

def train(_):
    walks = np.random.default_rng(0).integers(20_000, size=(1500, 40)).tolist()
    return float(Word2Vec(walks, lambda_=0, workers=2, epochs=1, min_count=1).wv.vectors.sum())

def in_a_child():
    if not (child := os.fork()):
        os._exit(train(0) != first)
    return os.waitpid(child, 0)[1]

torch.set_num_threads(2)  # this also reaches the MKL inside torch
first = train(0)
print(in_a_child(), torch.get_num_threads())
"""


def test_a_forked_child_trains_after_its_parent_has(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    code, output, errors = Forked(FORKING).finish(timeout=60)
    assert (code, output) == (0, "0 2\n"), errors


def test_a_thread_trains_on_after_the_main_one_has_returned():
    script = (
        "import threading; from softdebias.threads import side_by_side\n"
        "def late(): threading.main_thread().join(); print(side_by_side(abs, [-1, -2]))\n"
        "threading.Thread(target=late).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1, 2]\n"


def test_overlapping_calls_change_neither_the_host_nor_each_other(corpus, few_strides):
    lines = corpus.read_text().splitlines()
    alone = softdebias.train(lines, **QUICK).vectors
    first_is_in, second_is_in, first_is_done = (threading.Event() for _ in range(3))

    def train(inside, awaited):
        def paused():
            yield lines[0]
            inside.set()
            assert awaited.wait(60)
            assert torch.get_default_dtype() == torch.float64
            yield from lines[1:]

        return softdebias.train(paused(), threads=2, **QUICK).vectors

    with ThreadPoolExecutor(1) as setter:  # a thread that stays would keep the setting for itself
        setter.submit(threadpool_limits, 2, "blas")
    torch.set_default_dtype(torch.float64)
    try:
        with ThreadPoolExecutor(1) as pool:
            settings = threadpool_info(), torch.get_num_threads()
            second = pool.submit(
                lambda: first_is_in.wait(60) and train(second_is_in, first_is_done)
            )
            first = train(first_is_in, second_is_in)
            first_is_done.set()
            assert np.array_equal(second.result(), alone)
            assert np.array_equal(first, alone)
            assert (threadpool_info(), torch.get_num_threads()) == settings
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
