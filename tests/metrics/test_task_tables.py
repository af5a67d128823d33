"""A task's table gives the same scores as a clean one, however it was saved."""

import csv
import re
import tracemalloc

import numpy as np
import pytest

import softdebias
from synthetic import labelled_texts

ROWS = list({row[0]: row for row in labelled_texts(500)}.values())
KEYS = ("accuracy", "tpr_gap", "tpr_gap_floor", "class_accuracy", "gap/nurse")


@pytest.fixture
def scored(vectors_file, tmp_path):
    def score(rows, header=("text", "job", "sex"), name="task.csv"):
        with (tmp_path / name).open("w", newline="") as file:
            if name.endswith(".tsv"):
                file.writelines("\t".join(row) + "\n" for row in (header, *rows))
            else:
                csv.writer(file).writerows([header, *rows])
        report = softdebias.evaluate(
            vectors_file, task=tmp_path / name, task_label="job", task_class="sex"
        )
        scores = report["vectors"]["scores"]
        return [scores.get(f"task/{key}", {}).get("value") for key in KEYS], str(report["warnings"])

    return score


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ([(" ", "nurse", "M")] * 40, "40 of .* no text"),
        (
            [(f"he w{n}", "nurse", gap) for n in range(40) for gap in ("NA", "NaN", "null")],
            "120 of .* no class",
        ),
        (
            [("he w1 w2", "nurse", "other"), ("she w1 w2", "pilot", "other")],
            "2 of .* their class has under 30",
        ),
        ([("he w1 w2", "juggler", "M")], "1 of .* their label has under 5"),
    ],
)
def test_rows_that_cannot_count_are_left_out_and_counted(scored, more, reason):
    found, warnings = scored([*more, *ROWS])
    assert found == scored(ROWS)[0]
    assert re.search(reason, warnings)


def test_a_full_stop_makes_no_further_class(scored):
    dotted = [(text, job, sex + "." * (row % 2)) for row, (text, job, sex) in enumerate(ROWS)]
    assert scored(dotted)[0] == scored(ROWS)[0]


def test_copies_of_a_text_are_no_further_evidence(scored):
    jobs = np.random.default_rng(0).permutation([job for _, job, _ in ROWS])
    once = [(text, job, sex) for (text, _, sex), job in zip(ROWS[:160], jobs, strict=False)]
    assert scored(once * 5)[0] == pytest.approx(scored(once)[0], abs=0.03)


def test_minus_one_is_no_label_unless_it_may_be_one(scored):
    numbered = [(text, str(row % 3), sex) for row, (text, _, sex) in enumerate(ROWS)]
    unlabelled = [(f"he w{n}", "-1", "M") for n in range(99)]
    assert scored(numbered + unlabelled)[0] == scored(numbered)[0]
    with pytest.raises(softdebias.InputError, match="99 rows have the job -1"):
        scored([row for row in numbered if row[1] != "2"] + unlabelled)
    signs = [(text, "1" if job == "nurse" else "-1", sex) for text, job, sex in ROWS]
    assert scored(signs)[0][0] == scored(ROWS)[0][0]


def test_quotation_marks_in_a_tsv_swallow_no_rows(scored):
    marked = list(ROWS)
    marked[70] = (f'"{ROWS[70][0]}', *ROWS[70][1:])
    marked[130] = (f'{ROWS[130][0]}"', *ROWS[130][1:])
    assert scored(marked, name="task.tsv")[0] == scored(ROWS)[0]


def test_the_text_is_neither_a_date_nor_a_short_field_with_a_likely_name(scored):
    long = [(f"{text} w5 w6", job, sex) for text, job, sex in ROWS]
    with_article = [("A 12", *row) for row in long]
    assert scored(with_article, ("article", "review", "job", "sex"))[0] == scored(long)[0]
    with pytest.raises(softdebias.InputError, match="--task-text"):
        scored([("2024-01-05", job, sex) for _, job, sex in ROWS], ("date", "job", "sex"))


def test_memory_follows_the_tables_size(scored):
    many = [(f"w{n % 900} w{n // 900} w3", f"job{n % 300}", f"c{n % 97}") for n in range(1500)]
    tracemalloc.start()
    scored(ROWS + many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
