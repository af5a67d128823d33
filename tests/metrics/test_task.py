"""The downstream task, on texts whose unfairness we planted."""

import csv
import json
import re
import threading

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import softdebias
from softdebias.api.conversions import keyed_vectors
from softdebias.metrics import classifier
from synthetic import labelled_texts, planted_embedding

KEYED = keyed_vectors(planted_embedding())
FLAGS = ("--task-label", "job", "--task-class", "gender")


def saved(path, rows):
    with path.open("w", newline="") as out:
        csv.writer(out).writerows([("text", "job", "gender"), *rows])
    return {"task": path, "task_label": "job", "task_class": "gender"}


def values(evaluation):
    return {key: score["value"] for key, score in evaluation["scores"].items()}


def test_scores_match_scikit_learn(tmp_path):
    rows = list({row[0]: row for row in labelled_texts()}.values())
    rows += [*((f"w7 w{n}", "rare", "F") for n in range(5)), ("w1", "", "M")]
    report = softdebias.evaluate(KEYED, **saved(tmp_path / "t.csv", rows))
    texts, jobs, genders = map(np.array, zip(*rows[:-1], strict=True))
    means = [KEYED.get_mean_vector(text.split(), pre_normalize=False) for text in texts]
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    guesses = cross_val_predict(
        model, means, jobs, cv=StratifiedKFold(5, shuffle=True, random_state=0)
    )
    women, men = (
        recall_score(
            jobs[genders == g], guesses[genders == g], labels=["nurse", "pilot"], average=None
        )
        for g in "FM"
    )
    scores = values(report["vectors"])
    assert scores["task/accuracy"] == pytest.approx((guesses == jobs).mean(), abs=0.002)
    assert [scores["task/gap/nurse"], scores["task/gap/pilot"]] == pytest.approx(
        women - men, abs=0.02
    )
    assert scores["task/tpr_gap"] == pytest.approx(np.sqrt(np.mean((women - men) ** 2)), abs=0.02)
    assert "task/gap/rare" not in scores
    assert "no label or no class" in report["warnings"][0]
    assert report["warnings"][1].startswith("The gap leaves out 1 labels")


def test_blinding_brings_the_gap_to_its_floor_and_hard_debiasing_does_not(
    cli, vectors_file, tmp_path
):
    saved(task := tmp_path / "t.csv", labelled_texts())
    out = tmp_path / "out"
    output = cli(
        "compare", vectors_file, "--posthoc", "hard,blind", "--task", task, *FLAGS, "--out", out
    )
    before, hard, blind = map(values, json.loads((out / "results.json").read_text())["variants"])
    assert min(before["task/tpr_gap"], hard["task/tpr_gap"]) > 5 * before["task/tpr_gap_floor"]
    assert blind["task/tpr_gap"] < 3 * blind["task/tpr_gap_floor"]
    assert blind["task/tpr_gap_change"] == pytest.approx(
        blind["task/tpr_gap"] - before["task/tpr_gap"]
    )
    assert 0.01 < blind["task/tpr_gap_change_margin"] < 0.15
    assert (hard["task/class_accuracy"], blind["task/class_accuracy"]) == pytest.approx(
        (1, 0.6), abs=0.1
    )
    assert (before["task/flips"] > 0.3, blind["task/flips"]) == (True, 0)
    assert re.search("budget clearly narrows the task's gap by \\w+, though blind", output.out)
    assert "Best: blind" in cli("report", out, "--quality-budget", 0.3).out
    assert (out / "figures/task-gaps.png").exists()


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([("he", "a", "M")], FLAGS[:2], "needs --task-class"),
        ([("he", "a", "M")], (*FLAGS[:3], "sex"), "no field 'sex'"),
        ([("he", "a", "M"), ("she", "b", "m")], FLAGS, "two different values"),
        ([("he", "a", "M"), ("she", "b", "F")], FLAGS, "no label has 30 texts"),
        ([("he", f"id{n}", "M") for n in range(1001)], FLAGS, "over 1,000 values"),
    ],
)
def test_refusals(cli, vectors_file, tmp_path, rows, flags, message):
    saved(tmp_path / "t.csv", rows)
    assert (
        message in cli("evaluate", vectors_file, "--task", tmp_path / "t.csv", *flags, code=2).err
    )


def test_reweighting_matches_scikit_learn_and_narrows_the_gap(tmp_path):
    rows = list(labelled_texts())
    scores = values(softdebias.evaluate(KEYED, **saved(tmp_path / "t.csv", rows))["vectors"])
    texts, jobs, genders = map(np.array, zip(*rows, strict=True))
    shares = {(j, g): np.mean(genders[jobs == j] == g) for j in set(jobs) for g in "FM"}
    weights = np.array([0.5 / shares[cell] for cell in zip(jobs, genders, strict=True)])
    guesses = cross_val_predict(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        [KEYED.get_mean_vector(text.split(), pre_normalize=False) for text in texts],
        jobs,
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        params={"logisticregression__sample_weight": weights},
    )
    assert scores["task/reweighted_accuracy"] == pytest.approx((guesses == jobs).mean(), abs=0.005)
    assert scores["task/reweighted_gap"] < scores["task/tpr_gap"] / 3


def test_words_that_the_baseline_lacks_stay_in_the_model(tmp_path):
    task = saved(tmp_path / "t.csv", labelled_texts())
    fewer = KEYED.vectors_for_all(
        [w for w in KEYED.index_to_key if w not in ("he", "she", "baker")]
    )
    alone = values(softdebias.evaluate(KEYED, **task)["vectors"])
    report = softdebias.evaluate(KEYED, baseline=fewer, require="task/tpr_gap<0.2", **task)
    beside = values(report["vectors"])
    assert all(beside[key] == value for key, value in alone.items() if value is not None)
    assert not report["requirements"][0]["met"]
    assert values(report["baseline"])["task/tpr_gap"] < 0.2
    compared = softdebias.compare(fewer, {"new": KEYED}, tmp_path / "out", **task)
    assert values(compared["variants"][1])["task/tpr_gap"] == alone["task/tpr_gap"]
    (word,) = softdebias.inspect(KEYED, ["baker"], baseline=fewer)["words"]
    assert word["baseline"] is None


def test_no_change_is_measured_from_a_baseline_that_lacks_the_texts_words(
    cli, vectors_file, tmp_path
):
    saved(task := tmp_path / "t.csv", labelled_texts())
    known = [w for w in KEYED.index_to_key if w not in ("he", "she") and not w[1:].isdigit()]
    KEYED.vectors_for_all(known).save_word2vec_format(few := tmp_path / "few.txt")
    gate = ("--require", "task/tpr_gap_change<0.99")
    output = cli("evaluate", vectors_file, "--baseline", few, "--task", task, *FLAGS, *gate, code=3)
    assert "it needs a baseline, and the score for both" in output.out


def test_the_task_keeps_to_its_threads(vectors_file, tmp_path, monkeypatch):
    used = set()
    fit = classifier.minimize

    def watched(*arguments, **keywords):
        used.add(threading.get_ident())
        return fit(*arguments, **keywords)

    monkeypatch.setattr(classifier, "minimize", watched)
    rows = [("text", "job", "sex"), *labelled_texts(400)]
    (tmp_path / "t.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    task = {"task": tmp_path / "t.csv", "task_label": "job", "task_class": "sex"}
    softdebias.evaluate(vectors_file, threads=1, **task)
    assert used == {threading.get_ident()}
    softdebias.evaluate(vectors_file, threads=2, **task)
    assert len(used) > 1
