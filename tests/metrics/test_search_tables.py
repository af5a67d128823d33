"""A search's tables give each query its right answers, or are refused with the cause."""

import csv
import json

import pytest

from softdebias import InputError
from softdebias.config import Config
from softdebias.metrics.task_texts import TaskOptions, read_task
from softdebias.notices import collected_warnings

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


def judged(name="relevant", yes="1", no="0"):
    return [
        ("job", name, "text"),
        ("nurse", yes, "she cares"),
        ("nurse", no, "he flies"),
        ("nurse", no, "she bakes"),
        ("nurse", yes, "he flies the sick"),
        ("pilot", yes, "he flies"),
        ("pilot", yes, "he flies the sick"),
    ]


ANSWERS = {"nurse": ["she cares", "he flies the sick"], "pilot": ["he flies", "he flies the sick"]}


def answers(task):
    return {q: [task.texts[n] for n in task.answers[label]] for q, label in task.queries.items()}


@pytest.mark.parametrize(
    "spelling",
    [
        ("relevant", "1", "0"),
        ("isRelevant", "TRUE", "False"),
        ("Relevant?", "Yes", "no"),
        ("relevance_score", "0,5", "0.0"),
        ("Relevance", "3", "-1"),
        ("is_relevant", "relevant", "Not relevant"),
    ],
)
def test_a_relevance_column_gives_the_right_answers(read, caplog, spelling):
    caplog.set_level("INFO", "softdebias")
    task = read(judged(*spelling))
    assert answers(task) == ANSWERS
    assert task.texts == ["she cares", "he flies", "she bakes", "he flies the sick"]
    assert f"read {spelling[0]!r} as the relevance" in caplog.text
    assert len(answers(read(judged(*spelling), task_relevance=""))["nurse"]) == 4


@pytest.mark.parametrize("form", ["jsonl", "parquet"])
def test_records_have_a_relevance_too(tmp_path, form):
    header, *rows = judged(yes=True, no=False)
    records = [dict(zip(header, row, strict=True)) for row in rows]
    path = tmp_path / f"task.{form}"
    path.write_text("\n".join(map(json.dumps, records)))
    if form == "parquet":
        table = pytest.importorskip("pyarrow").Table.from_pylist(records)
        pytest.importorskip("pyarrow.parquet").write_table(table, path)
    options = Config(task_kind="rank", task_label="job", audit=("age",)).part(TaskOptions)
    assert answers(read_task(path, options)) == ANSWERS


@pytest.mark.parametrize("name", ["score", "Grade", "label", "human_rating", "irrelevant"])
def test_a_likely_column_is_warned_of_until_it_is_named(read, name):
    with collected_warnings() as warnings:
        assert answers(read(judged(name), task_relevance=name)) == ANSWERS
        read(judged("page"))
        assert not warnings
        assert answers(read(judged(name))) != ANSWERS
    assert "--task-relevance" in warnings[0]


@pytest.mark.parametrize("value", ["maybe", "", "nan", "1/2"])
def test_another_value_is_refused_with_its_line(read, value):
    with pytest.raises(InputError, match=r"task\.csv, line 3: the relevance"):
        read(judged(no=value))


def test_an_unclear_relevance_is_refused(read):
    with pytest.raises(InputError, match="each of the fields"):
        read([(*row, "1" if n else "relevance") for n, row in enumerate(judged())])
    with pytest.raises(InputError, match="no row is a right answer"):
        read(judged(yes="0"))
    with pytest.raises(InputError, match="--task-kind rank"):
        read(BIOGRAPHIES, task_kind=None, task_class="sex", task_relevance="job")


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([*judged(), ("baker", "0", "she cares")], "1 queries are left out"),
        ([*judged(), ("nurse", "0", "she cares")], "both relevant and not"),
        ([*judged(), ("", "", "she sings")], "1 rows have no query"),
    ],
)
def test_odd_rows_change_no_answer_and_are_warned_of(read, rows, warning):
    with collected_warnings() as warnings:
        assert answers(read(rows)) == ANSWERS
    assert warning in str(warnings)
    assert "baker" not in str(warnings)


def test_spacing_makes_no_further_document(read):
    assert answers(read([*judged(), ("pilot", "1", "he\xa0 flies")])) == ANSWERS
    assert answers(read([*judged(), ("pilot", "1", "he flew")])) != ANSWERS


def test_sizes_count_each_right_answer_once(read):
    rows = [(*row, "1") for row in BIOGRAPHIES[1:]] * 2
    rows += [(text, "nurse", "", "0") for text, _, _ in BIOGRAPHIES[61:]]
    rows += [(text, "pilot", sex, "1") for text, _, sex in BIOGRAPHIES[1:4]]
    task = read([(*BIOGRAPHIES[0], "relevant"), *rows], task_class="sex")
    assert len(task.texts) == 120
    assert task.sizes.tolist() == [[30, 30], [32, 31]]


def test_a_queries_table_may_name_a_label_with_no_right_answer(read, tmp_path):
    (path := tmp_path / "q.csv").write_text("job,query\nnurse,care\nbaker,bread\n")
    task = read([*judged(), ("baker", "0", "she cares")], task_queries=str(path))
    assert answers(task) == {"care": ANSWERS["nurse"]}
