"""A search's tables give each query its right answers, or are refused with the cause."""

import csv

import pytest

from softdebias import InputError
from softdebias.config import Config
from softdebias.metrics.task_texts import TaskOptions, read_task

BIOGRAPHIES = [
    ("text", "job", "sex"),
    *((f"a {job} number {n}", job, "FM"[n % 2]) for job in ("nurse", "pilot") for n in range(60)),
]


@pytest.fixture
def read(tmp_path):
    def task(rows, **options):
        path = tmp_path / "task.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        options = {"task_kind": "rank", "task_label": "job", "audit": ("age",)} | options
        return read_task(path, Config(**options).part(TaskOptions))

    return task


def test_an_audit_needs_no_class(read):
    task = read(BIOGRAPHIES)
    assert (task.class_field, task.class_names, len(task.texts)) == (None, [], 120)
    assert not task.classes.any()
    assert not task.sizes.any()
    assert read(BIOGRAPHIES, task_class="sex").sizes.tolist() == [[30, 30], [30, 30]]
    with pytest.raises(InputError, match=r"needs --task-class.*--audit"):
        read(BIOGRAPHIES, audit=())
    with pytest.raises(InputError, match="--task-kind rank"):
        read(BIOGRAPHIES, task_kind=None)


def test_an_audit_loses_no_row_for_its_class(read):
    rows = [*BIOGRAPHIES, ("no class", "nurse", ""), ("rare", "pilot", "X"), ("no job", "", "F")]
    task = read(rows, task_class="sex")
    assert len(task.texts) == 120
    assert task.audit_texts == [*task.texts, "no class", "rare"] == read(rows).texts
