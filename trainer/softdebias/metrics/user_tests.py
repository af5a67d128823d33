"""The further tests that a user gives in files. They are read before any other work."""

from dataclasses import dataclass, field
from pathlib import Path

from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.metrics.benchmarks import Items, benchmark_key, read_benchmark
from softdebias.metrics.sembias import Questions, read_sembias
from softdebias.metrics.task_texts import TaskTexts, read_task


@dataclass(frozen=True)
class UserTests:
    benchmarks: dict[str, Items] = field(default_factory=dict)  # by their scores' keys
    sembias: Questions | None = None
    task: TaskTexts | None = None
    reweights_all: bool = False  # else only the classifiers of baselines, to save time


def read_user_tests(config: Config) -> UserTests:
    benchmarks: dict[str, Items] = {}
    for path in map(Path, config.benchmark):
        if (key := benchmark_key(path)) in benchmarks:
            raise InputError(path, f"another file is also scored as {key}. Rename one.")
        benchmarks[key] = read_benchmark(path, config.encoding)
    sembias = read_sembias(Path(config.sembias)) if config.sembias else None
    task = read_task(Path(config.task), config) if config.task else None
    return UserTests(benchmarks, sembias, task)
