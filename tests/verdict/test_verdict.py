"""Intervals and verdicts, on scores that we made up."""

import json
import re
import shlex
import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy.stats import sem, ttest_rel

from simulated import error_rates, simulated
from softdebias.attribute.matching import Coverage
from softdebias.metrics.jackknife import jackknifed
from softdebias.report.run_tables import run_tables
from softdebias.report.terminal import format_results, format_table
from softdebias.results import Results, Score, Variant
from softdebias.store.json_files import read_json, write_json
from softdebias.upgrade import records as upgrade
from softdebias.variant_names import Step
from softdebias.verdict.effects import effects
from softdebias.verdict.judging import judge
from softdebias.verdict.standings import OVER_BUDGET
from softdebias.verdict.variant_runs import rows_of

pytestmark = pytest.mark.usefixtures("no_views", "few_strides")

# Planted bias and WordSim-353, for three seeds each.
MADE_UP = {
    "lambda-0": ([0.10, 0.12, 0.08], [0.60, 0.62, 0.58]),
    "lambda-1": ([0.05, 0.06, 0.04], [0.60, 0.62, 0.58]),
    "lambda-10": ([0.011, 0.019, 0.000], [0.59, 0.62, 0.575]),
    "lambda-100": ([0.001, 0.001, 0.001], [0.57, 0.59, 0.55]),
    "hard": ([0.031, 0.040, 0.019], [0.59, 0.615, 0.574]),
}


@pytest.fixture
def results(sweep):
    variants = [
        Variant(
            name=name,
            method="hard" if name == "hard" else "soft",
            steps=(Step("hard"),) * (name == "hard"),
            seed=seed,
            lambda_=None if name == "hard" else float(name.partition("-")[2]),
            scores={
                "planted_bias": Score(bias[seed]),
                "planted_bias_error": Score(1e-6),
                "wordsim353": Score(quality[seed]),
            },
        )
        for name, (bias, quality) in MADE_UP.items()
        for seed in range(3)
    ]
    stored = read_json(sweep.out / "results.json", Results)
    # So many items that only the seeds matter.
    coverage = {"wordsim353": Coverage(10**6, 10**6)}
    return msgspec.structs.replace(stored, variants=variants, coverage=coverage)


def test_paired_intervals_match_scipy(results):
    *_, soft, _, hard = rows_of(results.variants)
    low, high = ttest_rel(MADE_UP["lambda-10"][0], MADE_UP["hard"][0]).confidence_interval()
    difference = soft.difference_from(hard, "planted_bias")
    assert (
        difference.mean - difference.margin,
        difference.mean + difference.margin,
    ) == pytest.approx((low, high), abs=1e-5)


def said(results):
    results.verdict = judge(results)
    return " ".join(results.verdict.sentences + results.verdict.notes)


def put(results, name, key, values):
    for run in results.variants:
        if run.name == name:
            run.scores[key] = Score(values[run.seed])


def test_the_jackknife_gives_the_paired_error_of_a_mean():
    random = np.random.default_rng(0)
    ratios = []
    for _ in range(100):
        before = random.normal(size=400)
        after = before + random.normal(size=400) / 10
        rows = [
            Variant(name=name, method="hard", steps=(Step("hard"),), seed=0, scores={"x": score})
            for name, x in (("a", after), ("b", before))
            for score in [jackknifed(lambda kept, x=x: x[kept].mean(), np.arange(400))]
        ]
        ours, theirs = rows_of(rows)
        ratios.append(ours.difference_from(theirs, "x").error / sem(after - before))
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("seeds", "has_task"), [(1, False), (3, False), (1, True)])
def test_the_verdict_is_seldom_wrong_where_the_answer_is_known(seeds, has_task):
    false_winner, ruled_out, missed = error_rates(seeds, has_task, trials=60)
    assert max(false_winner, ruled_out) <= 0.05
    assert missed < 0.2


def test_a_real_loss_is_ruled_out_and_one_on_a_single_test_is_named():
    gain = {"planted_bias": -0.06}
    costly = dict.fromkeys(("wordsim353", "simlex999", "analogies"), -0.04)
    changes = {"one": gain | {"analogies": -0.025}, "all": gain | costly}
    results = simulated(np.random.default_rng(0), 3, changes)
    results.config = {"quality_budget": 0.01, "seeds": 3}
    assert re.search(r"clearly loses 0\.0\d\d on Analogies", said(results))
    assert results.verdict.winner == "one"
    assert results.verdict.standings["all"].ruled_out == OVER_BUDGET


def test_the_verdict_follows_the_numbers_and_the_budget(results):
    assert "Best: lambda-10. It leaves 10% ±19% of the planted bias" in said(results)
    assert "The penalty alone is better than hard debiasing: lambda-10 leaves 10%" in said(results)
    assert "more quality than the budget: lambda-100." in said(results)
    standing = results.verdict.standings["lambda-10"]
    assert (standing.bias_left, standing.quality_lost) == pytest.approx((0.1, 0.005))
    outcomes = {name: standing.outcome for name, standing in results.verdict.standings.items()}
    assert list(outcomes.values()) == ["ruled out", "best", "behind", "behind", "baseline"]
    assert list(run_tables(results)[0].rows)[-1] == "lambda-100"


@pytest.mark.parametrize(("budget", "winner"), [(0.04, "lambda-10"), (0.1, "lambda-100")])
def test_of_tied_variants_the_cheapest_wins(results, budget, winner):
    results.config["quality_budget"] = budget
    verdict = judge(results)
    assert verdict.winner == winner
    assert {verdict.winner, *verdict.tied} == {"lambda-10", "lambda-100"}


def test_the_verdict_says_so_when_soft_debiasing_loses(results):
    put(results, "lambda-10", "planted_bias", [0.07, 0.08, 0.05])
    assert "Best: hard." in said(results)
    assert "is worse than hard debiasing: lambda-1 leaves 50%" in said(results)


def with_task(results, gaps, reweighted=0.5):
    for run in results.variants:
        gap = gaps.get(run.name, 0.74) + run.seed / 1000
        scores = {"tpr_gap": gap, "tpr_gap_floor": 0.03, "accuracy": 0.8}
        scores |= {"reweighted_gap": reweighted, "reweighted_accuracy": 0.7}
        run.scores |= {f"task/{key}": Score(value) for key, value in scores.items()}
        run.options = {"blind": 1} if run.name == "lambda-1" else {}


def test_a_task_decides_and_a_method_that_erases_can_win(results):
    with_task(results, {"hard": 0.92, "lambda-1": 0.05})
    assert "Best: lambda-1. It takes the task's gap by gender from 0.741 to 0.051" in said(results)
    assert "erases gender even from words that should keep it" in said(results)
    assert "reweighting" not in said(results)
    put(results, "lambda-1", "task/accuracy", [0.6] * 3)
    assert said(results).startswith("No winner: nothing within the budget clearly narrows")


def test_a_gap_that_nothing_narrows_comes_first_with_what_reweighting_reaches(results):
    with_task(results, {"hard": 0.92})
    assert said(results).startswith("No winner: nothing clearly narrows the task's gap")
    assert "beats every variant, with a gap of 0.500 at an accuracy of 0.700" in said(results)


def test_an_earlier_releases_single_seed_still_keeps_the_accuracy_budget(results):
    results.variants[:] = [run for run in results.variants if run.seed == 0]
    with_task(results, {"hard": 0.2})
    put(results, "hard", "task/accuracy", [0.75])
    put(results, "hard", "task/tpr_gap_change_margin", [0.02])
    stored = msgspec.json.decode(msgspec.json.encode(results)) | {"format_version": 1}
    results = msgspec.convert(upgrade.results(stored), Results)
    assert "nothing within the budget clearly narrows the task's gap by gender, though" in said(
        results
    )


def test_a_baseline_that_diverged_in_one_seed_serves_in_the_others(results):
    results.variants[:] = [run for run in results.variants if run.seed or run.is_baseline]
    results.variants[0].scores = {}
    put(results, "lambda-10", "planted_bias", [None, 0.012, 0.008])
    assert "Best: lambda-10. It leaves 10%" in said(results)


def test_a_training_with_no_penalty_is_not_soft_debiasing(results):
    for run in results.variants:
        if run.name == "lambda-10":
            run.lambda_, run.options = 0.0, {"conditional": 1}
    assert "is worse than hard debiasing: lambda-1 leaves 50%" in said(results)


def test_one_file_is_paired_with_the_first_of_several_baselines(results):
    results.variants[:] = [run for run in results.variants if run.is_baseline or not run.seed]
    put(results, "lambda-0", "wordsim353", [0.6, 0.9, 0.9])
    assert judge(results).standings["lambda-1"].quality_lost == 0


def test_a_varied_option_is_compared_with_all_else_equal(results):
    results.config["vary"] = {"warmup": [0.25, 0.5]}
    for run in [run for run in results.variants if run.lambda_]:
        scores = run.scores | {
            "planted_bias": Score(run.value("planted_bias") + 0.004 + run.seed / 1e4)
        }
        changed = {"name": f"{run.name}_warmup-0.5", "settings": {"warmup": 0.5}, "scores": scores}
        results.variants.append(msgspec.structs.replace(run, **changed))
    (effect,) = effects(results)
    assert (effect.value, effect.reference, effect.pairs) == (0.5, 0.25, 3)
    assert effect.changes["planted_bias"].mean == pytest.approx(0.0041)
    results.verdict = judge(results)
    assert "yes, for planted bias" in format_results(results, verbose=True)


def test_every_number_in_the_verdict_is_in_a_table(results):
    numbers = re.findall(r"(?<![-\w.])\d[\d.]*[\d%]", said(results))
    tables = " ".join(map(format_table, run_tables(results)))
    assert len(numbers) > 5
    assert [number for number in numbers if number not in tables] == []


def test_a_drop_rules_out_only_what_is_clearly_over_the_budget(results):
    results.variants[:] = [run for run in results.variants if run.name in ("lambda-0", "hard")]
    put(results, "hard", "wordsim353", [0.570, 0.617, 0.562])  # 0.017 ± 0.034
    assert "Best: hard." in said(results)
    put(results, "hard", "wordsim353", [0.583, 0.602, 0.564])  # 0.017 ± 0.002
    assert "No winner" in said(results)
    assert results.verdict.advice[0].command.endswith("--quality-budget 0.02")


def test_what_is_no_better_than_the_baseline_never_wins(results):
    for name in list(MADE_UP)[1:]:
        put(results, name, "planted_bias", [0.11, 0.10, 0.08])
    assert "No winner" in said(results)


def test_without_a_quality_test_nothing_is_recommended(results):
    for run in results.variants:
        run.scores["wordsim353"] = Score(None, "too few")
    assert "but no quality test is defined" in said(results)
    assert {standing.quality_lost for standing in results.verdict.standings.values()} == {None}


def test_the_evidence_decides_and_not_the_size_of_the_text(results):
    results.corpus = replace(results.corpus, tokens_kept=100_000)
    assert judge(results).winner == "lambda-10"
    put(results, "lambda-0", "planted_bias_error", [0.03] * 3)
    assert judge(results).winner is None


def test_a_variant_that_erases_the_control_pairs_is_never_recommended(results):
    for run in results.variants:
        run.scores["control_pairs"] = Score(0.0 if run.name == "lambda-10" else 0.95)
    assert "from words that should keep it: lambda-10." in said(results)
    assert results.verdict.winner == "hard"


def test_nor_is_a_method_that_always_does_so(results):
    for run in results.variants:
        run.options = {"blind": 1} if run.name == "lambda-10" else {}
    assert judge(results).winner == "hard"


def test_a_variant_that_diverged_in_some_seeds_is_never_recommended(results):
    for variant in results.variants:
        if variant.name == "lambda-10" and variant.seed:
            variant.scores = {}
    assert "since it diverged in 2 of 3 seeds: lambda-10." in said(results)
    assert "lambda-10 diverged in 2 of 3 seeds" in format_results(results, verbose=True)
    assert results.verdict.winner == "hard"


def test_without_planted_bias_or_a_task_no_other_score_decides(results):
    for run in results.variants:
        planted = run.scores.pop("planted_bias")
        run.scores |= dict.fromkeys(("residual/clustering", "weat_mean/names/gap"), planted)
    assert "No winner: this sweep has no planted-bias test." in said(results)
    assert {standing.bias_left for standing in results.verdict.standings.values()} == {None}


def test_each_variant_is_judged_against_its_own_baseline(results):
    for run in results.variants[3:9]:  # lambda-1 becomes the baseline of lambda-10
        run.baseline = "lambda-1"
    assert judge(results).standings["lambda-10"].bias_left == pytest.approx(0.2)


def test_a_rise_of_direct_bias_under_leace_is_explained(results):
    for run in results.variants:
        if run.name == "lambda-1":
            run.method, run.steps = "leace", (Step("leace"),)
        run.scores["direct_bias"] = Score(0.1)
    assert "offset" not in said(results)
    put(results, "lambda-1", "direct_bias", [0.3] * 3)
    assert "lambda-1 raises direct bias. LEACE gives all words" in said(results)


def test_report_judges_again_and_stores_the_verdict(cli, results, tmp_path):
    write_json(tmp_path / "results.json", results)
    assert "Best: lambda-100." in cli("report", tmp_path, "--quality-budget", 0.1).out
    stored = json.loads((tmp_path / "results.json").read_text())["verdict"]
    assert (stored["winner"], stored["quality_budget"]) == ("lambda-100", 0.1)
    assert stored["standings"]["lambda-100"]["quality_lost"] == pytest.approx(0.03)
    assert "Best: lambda-100." in cli("report", tmp_path).out
    assert "at most 1" in cli("report", tmp_path, "--quality-budget", 2, code=2).err


@pytest.mark.usefixtures("usual_strides")
def test_the_command_for_a_trained_winner_gives_its_vectors(cli, sweep, results, tmp_path):
    for run in results.variants:
        run.vectors = f"{run.name}/seed-{run.seed}/vectors.bin"
    cli(*shlex.split(judge(results).advice[1].command)[1:], "--out", tmp_path, "--device", "cpu")
    winner = sweep.out / "lambda-10/seed-0/vectors.bin"
    assert (tmp_path / "vectors.bin").read_bytes() == winner.read_bytes()


def test_the_advice_runs(cli, sweep, results, tmp_path):
    results.folder = str(out := shutil.copytree(sweep.out, tmp_path / "my run"))
    results.variants[0].vectors = "lambda-0/seed-0/vectors.bin"
    for run in results.variants:
        if run.name == "lambda-10":
            run.name, run.method, run.lambda_ = "inlp-2+hard-names", "inlp+hard", None
            run.steps = Step("inlp", k=2), Step("hard", names=True)
    results.variants[:] = [run for run in results.variants if run.name != "lambda-100"]
    write_json(out / "results.json", results)
    make, extend, thorough, seeds = (step.command for step in judge(results).advice)
    for command in (make, extend, thorough):
        cli(*shlex.split(command)[1:])
    assert (out / "inlp-2+hard-names.bin").exists()
    assert (out / "lambda-10_thorough/seed-1/vectors.bin").exists()
    assert (out / "lambda-0.3/seed-1/vectors.bin").exists()
    assert seeds == thorough.replace("--add-thorough", "--seeds 3")
