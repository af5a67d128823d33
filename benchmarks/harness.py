"""What the benchmarks share."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from softdebias.evaluation.metrics import METRICS, QUALITY

QUALITY_KEYS = [key for key, metric in METRICS.items() if metric.group == QUALITY]


def corpus_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus")
    return parser


def print_table(header, rows):
    """As Markdown, ready for the docs."""
    for cells in (header, ["---"] * len(header), *rows):
        texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("| " + " | ".join(texts) + " |", flush=True)
    print()


def measured(*arguments):
    """Runs Python. Gives its seconds, and its peak GB of memory with and without mapped files."""
    started, unmapped = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            memory = process.memory_info()
            unmapped = max(unmapped, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.05)
        peak = ended[2].ru_maxrss * 1024
        if ended[1]:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode()[-2000:])
    return time.perf_counter() - started, peak / 1e9, unmapped / 1e9


def trained_variant(out):
    """The last variant of a run's results, with its scores as plain numbers."""
    variant = json.loads(Path(out, "results.json").read_text())["variants"][-1]
    return variant | {key: score["value"] for key, score in variant["scores"].items()}


def time_calls(owner, name):
    """From now on, the returned list gets the duration of each call of `owner.name`."""
    durations, original = [], getattr(owner, name)

    def call(*arguments):
        started = time.perf_counter()
        result = original(*arguments)
        durations.append(time.perf_counter() - started)
        return result

    setattr(owner, name, call)
    return durations
