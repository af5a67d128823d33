"""The further tests that a user gives in files. They are read before any other work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from softdebias.attribute.cues import CueSet
from softdebias.attribute.wordset import WordSet
from softdebias.errors import InputError
from softdebias.metrics.benchmarks import Items, benchmark_key, read_benchmark
from softdebias.metrics.search import Search
from softdebias.metrics.sembias import Questions, read_sembias
from softdebias.metrics.task import Task
from softdebias.metrics.task_texts import TaskTexts


@dataclass(frozen=True)
class UserTests:
    """Holds the benchmarks, SemBias questions, task and audits that the user gave."""

    benchmarks: dict[str, Items] = field(default_factory=dict)  # by their scores' keys
    sembias: Questions | None = None
    task: TaskTexts | None = None
    audits: Sequence[CueSet] = ()  # of the task, which is a search
    reweights_all: bool = False  # by default only baselines are reweighted, to save time


def read_user_tests(
    benchmark_files: Sequence[str],
    sembias_file: str | None,
    task: TaskTexts | None,
    audits: Sequence[CueSet],
    encoding: str | None,
) -> UserTests:
    """Read the benchmarks and the SemBias questions, and put them together with the task."""
    benchmarks: dict[str, Items] = {}
    for path in map(Path, benchmark_files):
        if (key := benchmark_key(path)) in benchmarks:
            raise InputError(path, f"another file is also scored as {key}. Rename one.")
        benchmarks[key] = read_benchmark(path, encoding)
    sembias = read_sembias(Path(sembias_file)) if sembias_file else None
    return UserTests(benchmarks, sembias, task, audits)


def task_of(tests: UserTests, wordset: WordSet) -> Task | Search | None:
    """Return the scorer of the user's task, if there is one."""
    if not tests.task:
        return None
    if tests.task.queries:
        return Search(tests.task, wordset, tests.audits)
    return Task(tests.task, wordset, tests.reweights_all)
