"""How a CUDA graph is captured, against a stand-in for CUDA. `test_gpu.py` runs the real one."""

import threading
import time
from contextlib import contextmanager
from inspect import signature
from unittest.mock import Mock

import torch

from softdebias.skipgram.batches import Blocks
from softdebias.skipgram.graphed import _CapturedStep
from softdebias.skipgram.step import Model


def test_overlapping_calls_capture_in_turn_and_tolerate_other_threads(monkeypatch):
    real = signature(torch.cuda.graph)
    under_way, modes = [], []

    @contextmanager
    def capture(*arguments, **options):
        under_way.append(real.bind(*arguments, **options).arguments.get("capture_error_mode"))
        time.sleep(0.02)
        modes.append(list(under_way))
        yield
        under_way.pop()

    for name, stand_in in {"graph": capture, "CUDAGraph": Mock(), "Stream": Mock()}.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    rows = torch.zeros(1, 1)
    given = Mock(), Model(rows, rows), Blocks(rows, rows, rows, 1), None
    calls = [threading.Thread(target=_CapturedStep, args=given) for _ in range(3)]
    for call in calls:
        call.start()
    for call in calls:
        call.join()
    assert modes == [["thread_local"]] * 3
