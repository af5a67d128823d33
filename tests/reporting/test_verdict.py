"""Intervals and verdicts, on scores that we made up."""

import json
import re
import shlex
import shutil

import msgspec
import pytest
from scipy.stats import ttest_rel

from softdebias.reporting.judging import judge
from softdebias.reporting.summary import rows_of
from softdebias.reporting.tables import run_tables
from softdebias.reporting.terminal import format_results, format_table
from softdebias.results import Results, Score, Variant
from softdebias.store.records import read_json, write_json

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
            seed=seed,
            lambda_=None if name == "hard" else float(name.partition("-")[2]),
            scores={
                "planted_bias": Score(bias[seed]),
                "planted_bias_error": Score(0.001),
                "wordsim353": Score(quality[seed]),
            },
        )
        for name, (bias, quality) in MADE_UP.items()
        for seed in range(3)
    ]
    return msgspec.structs.replace(
        read_json(sweep.out / "results.json", Results), variants=variants
    )


def test_paired_intervals_match_scipy(results):
    *_, soft, _, hard = rows_of(results.variants)
    low, high = ttest_rel(MADE_UP["lambda-10"][0], MADE_UP["hard"][0]).confidence_interval()
    difference = soft.difference_from(hard, "planted_bias")
    assert (
        difference.mean - difference.margin,
        difference.mean + difference.margin,
    ) == pytest.approx((low, high))


def said(results):
    results.verdict = judge(results)
    return " ".join(results.verdict.sentences)


def put(results, name, key, values):
    for run in results.variants:
        if run.name == name:
            run.scores[key] = Score(values[run.seed])


def test_the_verdict_follows_the_numbers_and_the_budget(results):
    assert "Best: lambda-10. It leaves 10% ±19% of the baseline's bias" in said(results)
    assert "lambda-10 is better on: Planted bias." in said(results)
    assert "since it loses more than the budget on WordSim-353: lambda-100." in said(results)
    standing = results.verdict.standings["lambda-10"]
    assert (standing.bias_left, standing.quality_lost) == pytest.approx((0.1, 0.005))
    results.config["quality_budget"] = 0.05
    assert "It is worse on: WordSim-353" in said(results)
    assert (results.verdict.winner, results.verdict.tied) == ("lambda-100", ["lambda-10"])


def test_every_number_in_the_verdict_is_in_a_table(results):
    numbers = re.findall(r"(?<![-\w.])\d[\d.]*[\d%]", said(results))
    tables = " ".join(map(format_table, run_tables(results)))
    assert len(numbers) > 5
    assert [number for number in numbers if number not in tables] == []


def test_a_drop_rules_out_only_what_is_clearly_over_the_budget(results):
    results.variants[:] = [run for run in results.variants if run.name in ("lambda-0", "hard")]
    put(results, "hard", "wordsim353", [0.570, 0.617, 0.562])  # 0.017 ± 0.034
    assert "Best: hard" in said(results)
    assert "may be over the budget" in said(results)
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
    assert "No winner: no quality test" in said(results)
    assert {standing.quality_lost for standing in results.verdict.standings.values()} == {None}


def test_only_a_small_text_is_called_so(results):
    assert "too small" in said(results)
    object.__setattr__(results.corpus, "tokens_kept", 10**7)
    assert "too small" not in said(results)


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


def test_scores_that_methods_force_do_not_decide(results):
    for run in results.variants:
        planted, forced = run.scores.pop("planted_bias"), Score(0.0 if run.name == "hard" else 0.5)
        run.scores |= {"direct_bias": forced, "weat_mean/terms/gap": forced}
        run.scores["weat_mean/names/gap"] = planted
    assert "Best: lambda-10. It leaves 10%" in said(results)
    for run in results.variants:
        del run.scores["weat_mean/names/gap"]
    assert "No winner" in said(results)


def test_each_variant_is_judged_against_its_own_baseline(results):
    for run in results.variants[3:9]:  # lambda-1 becomes the baseline of lambda-10
        run.baseline = "lambda-1"
    assert judge(results).standings["lambda-10"].bias_left == pytest.approx(0.2)


def test_a_rise_of_direct_bias_under_leace_is_explained(results):
    for run in results.variants:
        run.method = "leace" if run.name == "lambda-1" else run.method
        run.scores["direct_bias"] = Score(0.1)
    assert "offset" not in said(results)
    put(results, "lambda-1", "direct_bias", [0.3] * 3)
    assert "lambda-1 raises direct bias. LEACE gives all words" in said(results)


def test_report_judges_again_and_stores_the_verdict(cli, results, tmp_path):
    write_json(tmp_path / "results.json", results)
    assert "Best: lambda-100." in cli("report", tmp_path, "--quality-budget", 0.05).out
    stored = json.loads((tmp_path / "results.json").read_text())["verdict"]
    assert (stored["winner"], stored["quality_budget"]) == ("lambda-100", 0.05)
    assert stored["standings"]["lambda-100"]["quality_lost"] == pytest.approx(0.03)
    assert "Best: lambda-100." in cli("report", tmp_path).out
    assert "at most 1" in cli("report", tmp_path, "--quality-budget", 2, code=2).err


def test_the_advice_runs(cli, sweep, results, tmp_path):
    results.folder = str(out := shutil.copytree(sweep.out, tmp_path / "my run"))
    results.variants[0].vectors = "lambda-0/seed-0/vectors.bin"
    for run in results.variants:
        if run.name == "lambda-10":
            run.name, run.method, run.lambda_ = "inlp-2+hard-names", "inlp+hard", None
    make, thorough, seeds = (step.command for step in judge(results).advice)
    for command in (*make.split(" && "), thorough):
        cli(*shlex.split(command)[1:])
    assert (out / "inlp-2+hard-names.bin").exists()
    assert (out / "lambda-10_thorough/seed-1/vectors.bin").exists()
    assert seeds == thorough.replace("--add-thorough", "--seeds 3")
