"""A task's table gives the same scores as a clean one, however it was saved."""

import csv
import json
import re
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import softdebias
from synthetic import labelled_texts

pytestmark = pytest.mark.usefixtures("no_probes")

ROWS = list({row[0]: row for row in labelled_texts(500)}.values())
KEYS = ("accuracy", "tpr_gap", "tpr_gap_floor", "class_accuracy", "gap/nurse")


@pytest.fixture
def scored(vectors_file, tmp_path):
    def score(rows, header=("text", "job", "sex"), name="task.csv", **options):
        with (tmp_path / name).open("w", newline="") as file:
            if name.endswith(".tsv"):
                file.writelines("\t".join(row) + "\n" for row in (header, *rows))
            else:
                csv.writer(file).writerows([header, *rows])
        report = softdebias.evaluate(
            vectors_file, task=tmp_path / name, task_label="job", task_class="sex", **options
        )
        scores = report["vectors"]["scores"]
        return [scores.get(f"task/{key}", {}).get("value") for key in KEYS], str(report["warnings"])

    return score


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ([(" ", "nurse", "M"), ("?! -", "nurse", "M")] * 20, "40 of .* no text"),
        ([(f"he w{n}", "nurse", " ") for n in range(40)], "40 of .* no class"),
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


@pytest.mark.parametrize("marker", ["None", "NA", "null"])
def test_a_label_that_looks_like_a_marker_is_refused_until_it_is_kept(scored, marker):
    renamed = [(text, marker if job == "pilot" else job, sex) for text, job, sex in ROWS]
    line = [job for _, job, _ in renamed].index(marker) + 2
    with pytest.raises(softdebias.InputError, match=f"line {line}: .*'job' has {marker} "):
        scored(renamed)
    assert scored(renamed, missing=[])[0] == pytest.approx(scored(ROWS)[0], abs=1e-3)


def test_minus_one_is_left_out_only_when_asked(scored):
    numbered = [(text, str(row % 2), sex) for row, (text, _, sex) in enumerate(ROWS)]
    rows = numbered + [(f"he w{n}", "-1.0", "M") for n in range(99)]
    with pytest.raises(softdebias.InputError, match=r"-1 \(rows: 99\).*`--missing=-1`"):
        scored(rows)
    without = scored(numbered)[0]
    assert scored(rows, missing=[-1])[0] == scored(rows, missing="markers")[0] == without
    assert scored(rows, missing="")[0] != without


def test_minus_one_beside_one_is_a_label_even_where_it_is_no_class(scored):
    signs = [
        (text, "1" if job == "nurse" else "-1", str(int(sex == "M"))) for text, job, sex in ROWS
    ]
    accuracy = scored(ROWS)[0][0]
    assert scored(signs)[0][0] == scored(signs, missing="markers")[0][0] == accuracy
    rows = signs + [(f"he w{n}", "1", "-1") for n in range(99)]
    with pytest.raises(softdebias.InputError, match="`--missing sex=-1`"):
        scored(rows)
    assert scored(rows, missing="Sex=-1")[0][0] == accuracy


def test_both_mends_can_be_pasted_and_reach_the_card(cli, vectors_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(text, str(row % 3 - 1), sex) for row, (text, _, sex) in enumerate(ROWS)]
    rows += [(f"he w{n}", "0", "N/A") for n in range(40)]
    with Path("task.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "job", "sex"), *rows])
    task = ("--task", "task.csv", "--task-label", "job", "--task-class", "sex")
    mends = re.findall("`(.*?)`", cli("evaluate", vectors_file, *task, code=2).err)
    assert mends == ["--missing ''", "--missing=-1,N/A"]
    for labels, mend in zip((3, 2), mends, strict=True):
        out = f"{labels}.bin"
        cli("debias", vectors_file, "--method", "hard", "--out", out, *task, *shlex.split(mend))
        card = json.loads(Path(f"{out}.card.json").read_text())
        assert mend in card["command"]
        assert f"with {labels} labels" in cli(*shlex.split(card["check"])[1:]).err
    assert "with 2 labels" in cli("evaluate", vectors_file, *task, "--missing", "-1,N/A").err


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
