"""The evaluator as a whole, and the commands that score finished vectors."""

import csv
import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from softdebias.geometry import unit
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.geometry import needs_alignment
from softdebias.metrics.space import Space
from softdebias.words.vocabulary import Vocabulary
from synthetic import BUILT_IN, planted_embedding, words_of

BEFORE = planted_embedding(fillers=500)
AFTER = BEFORE.vectors * np.where(np.arange(20) == 0, 0.5, 1) + 0.1 * np.sin(7 * BEFORE.vectors)


def scores_of(vocabulary, after, before):
    words = words_of(Embedding(vocabulary, after))
    evaluation = Evaluator(words).evaluate(Space(after, words), Space(before, words))
    return {key: score.value for key, score in evaluation.scores.items()}


@cache
def expected_scores():
    return scores_of(BEFORE.vocabulary, AFTER, BEFORE.vectors.astype(float))


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.sampled_from(["rotation", "scaling", "word order"]))
def test_metrics_do_not_change_under_rotation_scaling_or_word_order(seed, change):
    random, count = np.random.default_rng(seed), len(AFTER)
    vocabulary, both = BEFORE.vocabulary, np.array([AFTER, BEFORE.vectors], dtype=float)
    if change == "rotation":
        both = both @ np.linalg.qr(random.normal(size=(20, 20)))[0]
    elif change == "scaling":
        both = both * 10 ** random.uniform(-3, 3, size=(2, count, 1))
    else:
        order = random.permutation(count)
        vocabulary, both = Vocabulary([vocabulary.words[row] for row in order]), both[:, order]
    assert scores_of(vocabulary, *both) == pytest.approx(expected_scores(), abs=1e-5)


def test_metrics_do_change_under_a_shear():
    sheared = scores_of(BEFORE.vocabulary, AFTER @ (np.eye(20) + np.eye(20, k=1)), BEFORE.vectors)
    defined = [key for key, value in expected_scores().items() if value is not None]
    changed = [key for key in defined if abs(sheared[key] - expected_scores()[key]) > 1e-5]
    assert len(changed) > 0.85 * len(defined)


def evaluate_without(cli, tmp_path, dropped):
    rows = [row for word, row in BEFORE.vocabulary.rows.items() if word not in dropped]
    write_vectors(tmp_path / "v.bin", BEFORE.select(np.array(rows)))
    return json.loads(cli("evaluate", tmp_path / "v.bin", "--json").raw)


def test_a_missing_word_is_reported_and_not_scored(cli, tmp_path):
    report = evaluate_without(cli, tmp_path, {"accountant", "nun"})
    assert report["coverage"]["definitional"] == {"found": 14, "listed": 15, "missing": ["nun"]}
    words = report["vectors"]["words"]
    assert "accountant" in report["coverage"]["neutral"]["missing"]
    assert "accountant" not in words
    mean = np.mean([abs(score["bias"]) for score in words.values()])
    assert report["vectors"]["scores"]["direct_bias"]["value"] == pytest.approx(mean, abs=1e-5)


def test_the_text_marks_what_hard_debiasing_forces(cli, vectors_file, tmp_path):
    cli("debias", vectors_file, "--method", "hard", "--out", tmp_path / "hard.bin")
    before, after = (cli("evaluate", path).out for path in (vectors_file, tmp_path / "hard.bin"))
    assert "Direct bias 0*" in after
    assert "Direct bias 0*" not in before
    gate = cli("evaluate", tmp_path / "hard.bin", "--require", "direct_bias<0.01").out
    assert "the method forces this value" in gate.partition("Met:")[2]
    assert "Most biased" in before
    assert "Most biased" not in after


def test_too_little_coverage_is_undefined_with_a_reason(cli, tmp_path):
    dropped = {*BUILT_IN.neutral[2:], *BUILT_IN.weat[0].x[:5], *(f"w{n}" for n in range(500))}
    scores = evaluate_without(cli, tmp_path, dropped)["vectors"]["scores"]
    assert scores["direct_bias"] == {
        "value": None,
        "note": "only 2 of 326 `neutral` entries were found",
    }
    assert "only 3 of the 8 words" in scores["weat/maths/effect_size"]["note"]
    assert scores["weat_mean/terms/gap"]["note"] == "2 of 3 tests"
    assert all(score["note"] for score in scores.values() if score["value"] is None)
    text = cli("evaluate", tmp_path / "v.bin")
    assert "Undefined: only 2 of 326" in text.out
    assert "nan" not in text.out.lower().split()


def test_pca_removal_is_scored_against_the_direction_that_it_removed(cli, vectors_file, tmp_path):
    cli("debias", vectors_file, "--method", "pca", "--out", tmp_path / "pca.txt")
    command = ("evaluate", tmp_path / "pca.txt", "--baseline", vectors_file)
    scores = json.loads(cli(*command, "--json").raw)["vectors"]["scores"]
    assert scores["direct_bias"]["by_construction"]
    assert "baseline's direction" in scores["direct_bias"]["note"]
    assert scores["control_pairs"]["value"] == 0
    text = cli(*command)
    assert "0* " in text.out
    assert max(map(len, text.raw.splitlines()[1:])) <= 100


def test_a_separately_trained_baseline_is_aligned_on_the_shared_words(cli, vectors_file, tmp_path):
    other = planted_embedding().select(np.random.default_rng(0).permutation(1100))
    turned = other.vectors @ np.linalg.qr(np.random.default_rng(0).normal(size=(20, 20)))[0]
    write_vectors(tmp_path / "other.bin", Embedding(other.vocabulary, turned))
    output = cli("evaluate", vectors_file, "--baseline", tmp_path / "other.bin", "--json")
    scores = json.loads(output.raw)["vectors"]["scores"]
    assert scores["displacement"] == {
        "value": pytest.approx(0, abs=1e-5),
        "note": "after alignment",
    }
    assert scores["neighbour_stability"]["value"] == 1
    assert "1,100 words that they share" in output.err


def test_evaluate_gives_a_trained_variant_the_sweeps_displacement(cli, sweep):
    baseline, variant = (sweep.out / f"lambda-{n}/seed-0/vectors.bin" for n in (0, 10))
    scores = json.loads(cli("evaluate", variant, "--baseline", baseline, "--json").raw)["vectors"][
        "scores"
    ]
    assert scores["displacement"] == {
        "value": pytest.approx(sweep.score("lambda-10", "displacement"))
    }


def test_a_slight_turn_of_shared_axes_is_not_aligned_away():
    units = unit(BEFORE.vectors)
    assert not needs_alignment(units, units @ expm(0.2 * (np.eye(20, k=1) - np.eye(20, k=-1))))
    assert needs_alignment(units, np.roll(units, 1, axis=1))
    turned = units @ expm(0.6 * (np.eye(20, k=1) - np.eye(20, k=-1)))
    assert 0.6 < (units * turned).sum(axis=1).mean() < 0.8
    assert needs_alignment(units, turned)


def test_a_names_direction_from_few_names_gets_a_warning(cli, vectors_file, tmp_path):
    command = ("debias", vectors_file, "--method", "hard", "--out")
    assert "Only 10 first names" in cli(*command, tmp_path / "a.bin", "--names").err
    assert "first names" not in cli(*command, tmp_path / "b.bin").err


def test_zero_rows_are_left_out_of_the_metrics_and_kept_by_debias(cli, tmp_path):
    padded = Vocabulary(["<pad>", *BEFORE.vocabulary.words])
    write_vectors(tmp_path / "p.txt", Embedding(padded, np.vstack([np.zeros(20), BEFORE.vectors])))
    output = cli("evaluate", tmp_path / "p.txt", "--json")
    assert "1 zero vectors, such as '<pad>'" in output.err
    assert json.loads(output.raw)["vectors"] == evaluate_without(cli, tmp_path, ())["vectors"]
    cli("debias", tmp_path / "p.txt", "--method", "leace", "--out", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text().splitlines()[1] == "<pad>" + " 0" * 20


def test_a_reversed_pair_and_an_unfirm_direction_get_warnings(cli, vectors_file, tmp_path):
    pairs = [list(pair) for pair in BUILT_IN.definitional]
    assert "warning" not in cli("evaluate", vectors_file).err
    pairs[7].reverse()
    (tmp_path / "w.json").write_text(json.dumps({"definitional": pairs}))
    assert (
        "queen/king points against"
        in cli("evaluate", vectors_file, "--words", tmp_path / "w.json").err
    )
    (tmp_path / "w.json").write_text(json.dumps([[f"w{n}", f"w{n + 20}"] for n in range(12)]))
    assert "is unreliable" in cli("evaluate", vectors_file, "--words", tmp_path / "w.json").err


def test_without_a_baseline_no_residual_bias_is_claimed(cli, vectors_file):
    scores = json.loads(cli("evaluate", vectors_file, "--json").raw)["vectors"]["scores"]
    assert scores["residual/clustering"] == {"value": None, "note": "it needs a baseline"}


def test_the_study_gives_figures_tables_and_runs_for_each_embedding(
    cli, vectors_file, sweep, tmp_path
):
    soft = sweep.out / "lambda-10/seed-0/vectors.bin"
    cli("analyze", vectors_file, soft, "--out", tmp_path, "--k", 3)
    planted, debiased = json.loads((tmp_path / "study.json").read_text())["embeddings"]
    bias = [removal["scores"]["direct_bias"]["value"] for removal in planted["single"]]
    assert bias[0] < 1e-6 < 0.1 < min(bias[1:])
    left = debiased["cumulative"][0]["scores"]["direct_bias"]["value"]
    assert left == pytest.approx(sweep.score("lambda-10", "direct_bias"))
    assert len(list(tmp_path.glob("figures/*.png"))) == 3
    with (tmp_path / "tables/spectrum.csv").open(encoding="utf-8-sig") as table:
        assert float(next(csv.DictReader(table))["share"]) == planted["explained_variance"][0]
    events = EventAccumulator(str(tmp_path / "summary/1-planted.bin/single")).Reload()
    assert [event.value for event in events.Scalars("bias/direct")] == pytest.approx(bias, abs=1e-6)
    assert "would be overwritten" in cli("analyze", vectors_file, "--out", tmp_path, code=2).err


@pytest.mark.parametrize("k", [1, 3])
def test_after_pca_removal_nothing_is_scored_on_a_noise_axis(cli, vectors_file, tmp_path, k):
    cli("debias", vectors_file, "--method", "pca", "--k", k, "--out", tmp_path / "pca.txt")
    output = cli("evaluate", tmp_path / "pca.txt", "--require", "control_pairs>0", "--json", code=3)
    scores = json.loads(output.raw)["vectors"]["scores"]
    assert scores["direct_bias"]["value"] is scores["control_pairs"]["value"] is None
    assert "--baseline" in scores["direct_bias"]["note"]
    assert "More text" not in output.err


def test_an_unused_axis_alone_is_no_sign_of_removal():
    padded = Space(np.pad(BEFORE.vectors, ((0, 0), (0, 1))), words_of(BEFORE))
    assert padded.has_direction


@pytest.mark.parametrize("k", [1, 3])
def test_firmness_is_taken_before_equalizing(cli, vectors_file, tmp_path, k):
    def firmness(*arguments):
        scores = json.loads(cli("evaluate", *arguments, "--json").raw)["vectors"]["scores"]
        return scores["direction_firmness"]["value"]

    cli("debias", vectors_file, "--method", "hard", "--k", k, "--out", hard := tmp_path / "h.txt")
    assert firmness(hard) is None
    assert firmness(hard, "--baseline", vectors_file) == firmness(vectors_file) < 1
