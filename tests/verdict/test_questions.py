"""The two questions of a sweep: which lambda, and whether soft debiasing beat hard debiasing."""

import re

import pytest

from made_up import ERROR, PLANTED, SEARCH, judged, said
from softdebias.config import THOROUGH
from softdebias.report.run_tables import run_tables
from softdebias.results import Score


def sweep_of(left, fields=None, seeds=1, **others):
    """`left` has each lambda's planted bias, of the baseline's 0.1."""
    changes = {f"lambda-{value}": {"planted_bias": bias} for value, bias in left.items()}
    return judged(PLANTED, changes | others, seeds, fields)


def commands(results):
    return [step.command.partition("--resume ")[2] for step in results.verdict.leading_advice]


def test_the_best_lambda_comes_with_its_ties_and_what_lies_beyond():
    results = sweep_of({0.1: 0.07, 1: 0.04, 3: 0.041, 10: 0.06, 100: 0.065})
    assert (results.verdict.best_lambda, results.verdict.tied_lambdas) == (1, [3])
    assert "penalty alone: 1, which leaves 40% of the planted bias and is tied with 3." in said(
        results
    )
    assert "At 0.1, the penalty is too weak (70%). At 10, the bias rises again (60%)." in said(
        results
    )
    assert commands(results) == [""]  # only the export


@pytest.mark.parametrize(("direct", "is_a_trap"), [(0.01, True), (0.03, False)])
def test_direct_bias_that_falls_while_the_bias_rises_is_pointed_out(direct, is_a_trap):
    changes = {
        "lambda-1": {"planted_bias": 0.04, "direct_bias": 0.02},
        "lambda-10": {"planted_bias": 0.06, "direct_bias": direct},
    }
    text = said(judged(PLANTED | {"direct_bias": 0.1}, changes))
    assert ("although direct bias keeps falling" in text) == is_a_trap


@pytest.mark.parametrize(
    ("left", "edge", "more"),
    [
        ({1: 0.06, 10: 0.04}, "the largest tried", "30,100"),
        ({1: 0.04, 10: 0.06}, "the smallest tried", "0.1,0.3"),
        ({10: 0.04}, "the only one tried", "1,3,30,100"),
    ],
)
def test_a_best_lambda_at_an_edge_comes_with_the_command_that_extends_it(left, edge, more):
    results = sweep_of(left)
    assert edge in said(results)
    assert commands(results)[-1] == f"--lambdas {more}"


def test_a_lambda_that_costs_too_much_is_not_the_best():
    results = sweep_of({1: 0.05}, **{"lambda-10": {"planted_bias": 0.02, "wordsim353": 0.5}})
    assert results.verdict.best_lambda == 1
    assert "At 10, it clearly loses more quality than the budget." in said(results)


def test_no_lambda_is_best_if_none_clearly_helps():
    results = sweep_of({1: 0.099, 10: 0.1})
    assert results.verdict.best_lambda is None
    assert "No best lambda: the penalty alone clearly leaves less planted bias at no" in said(
        results
    )


def test_the_lambdas_compared_differ_in_nothing_else():
    fields = {f"lambda-{n}_warmup-0.5": {"settings": {"warmup": 0.5}} for n in (1, 10)}
    left = {1: 0.06, 10: 0.05, "1_warmup-0.5": 0.03, "10_warmup-0.5": 0.04}
    results = sweep_of(left, fields)
    assert results.verdict.lambda_variants == list(fields)
    assert "penalty alone (with warmup-0.5): 1," in said(results)


@pytest.mark.parametrize(
    ("soft", "answer"), [(0.02, "better"), (0.029, "tied"), (0.031, "tied"), (0.04, "worse")]
)
def test_soft_is_better_or_worse_than_hard_only_clearly(soft, answer):
    results = sweep_of({1: soft}, hard={"planted_bias": 0.03})
    assert results.verdict.penalty_against_hard == answer
    assert results.verdict.thorough_against_hard is None
    assert re.search(f"alone is {answer} .* lambda-1 leaves {10 * soft:.0%} ", said(results))


def test_the_penalty_gets_no_credit_for_the_other_levers_and_meets_the_stronger_hard():
    fields = {"lambda-1_thorough": {"options": THOROUGH}}
    hards = {"hard": {"planted_bias": 0.06}, "hard-names": {"planted_bias": 0.03}}
    verdict = sweep_of({1: 0.05, "1_thorough": 0.01}, fields, **hards).verdict
    assert (verdict.penalty_against_hard, verdict.thorough_against_hard) == ("worse", "better")
    assert verdict.hard == "hard-names"
    assert "The planting suits it" in verdict.sentences[-1]
    assert verdict.against_hard["penalty"].difference == pytest.approx(0.2)


def test_a_side_that_is_ruled_out_is_named_beside_the_answer():
    costly = {"lambda-1": {"planted_bias": 0.01, "wordsim353": 0.5}}
    results = sweep_of({}, hard={"planted_bias": 0.03}, **costly)
    assert results.verdict.best_lambda is None
    assert "But lambda-1 is ruled out, since it clearly loses more quality" in said(results)


@pytest.mark.parametrize(("soft", "seeds_help"), [(0.0325, True), (0.0301, False)])
def test_a_tie_says_whether_more_seeds_could_settle_it(soft, seeds_help):
    results = sweep_of({1: soft}, hard={"planted_bias": 0.03})
    assert results.verdict.penalty_against_hard == "tied"
    assert ("More seeds may settle" in said(results)) == seeds_help
    assert ("More seeds are unlikely" in said(results)) != seeds_help
    assert any("--seeds" in step.command for step in results.verdict.advice) == seeds_help


@pytest.mark.parametrize(
    "baseline", [{"planted_bias_error": 0.03}, {"planted_bias": Score(None, "too little text")}]
)
def test_seeds_are_not_advised_where_only_more_text_can_give_a_verdict(baseline):
    results = judged(PLANTED | baseline, {"lambda-1": {}, "hard": {}})
    assert "use more text" in said(results)
    assert results.verdict.penalty_against_hard is None
    assert not any("--seeds" in step.command for step in results.verdict.advice)


def test_with_init_a_change_is_also_stated_against_the_untouched_vectors():
    untouched = {"task/rank_shift": 0.07, "task/share_gap": 0.14, "task/precision": 0.6}
    changes = {
        "ours": {"task/rank_shift": 0.03, "task/share_gap": 0.15},
        "untouched": untouched | {"analogies": 0.5},
    }
    text = said(judged(SEARCH | {"analogies": 0.4}, changes))
    assert "Against lambda-0, which was trained on with no debiasing, it takes" in text
    assert "ours takes rank shift from 0.0700 to 0.0300 (-0.0400 ±0.0030)" in text
    assert "share gap from 0.140 to 0.150 (+0.010 ±0.003, clearly worse)" in text
    assert "Analogies from 0.500 to 0.400 (-0.100 ±0.003, clearly worse)" in text


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_change_has_the_same_interval_in_the_verdict_and_in_every_table(seeds):
    own_margin = {"task/rank_shift_change": -0.02, "task/rank_shift_change_margin": 9 * ERROR}
    results = judged(SEARCH, {"lambda-1": {"task/rank_shift": 0.03} | own_margin}, seeds)
    (margin,) = re.findall(r"\(-0.0200 (±[\d.]+)\)", said(results))
    margins = [
        cell.margin
        for table in run_tables(results)
        for metric, cell in zip(table.metrics, table.rows.get("lambda-1", ()), strict=False)
        if "rank_shift" in metric.key and cell.margin
    ]
    assert margins == [margin] * 3
    assert not any("margin" in m.key for table in run_tables(results) for m in table.metrics)


def test_a_penalty_that_is_tied_with_hard_debiasing_is_not_also_worse():
    costlier = {"lambda-1": {"planted_bias": 0.037, "wordsim353": 0.592}}
    verdict = sweep_of({0.1: 0.04}, hard={"planted_bias": 0.035}, **costlier).verdict
    assert (verdict.winner, verdict.tied, verdict.best_lambda) == ("hard", ["lambda-1"], 0.1)
    assert verdict.penalty_against_hard == "tied"


def test_a_stronger_hard_debiasing_that_is_ruled_out_is_named():
    hards = {"hard": {"planted_bias": 0.06}, "hard-names": {"planted_bias": 0.01, "wordsim353": 0}}
    assert "hard-names has less bias (10%), but is ruled out" in said(sweep_of({1: 0.05}, **hards))


def test_a_side_that_has_no_score_is_not_passed_over_in_silence():
    results = sweep_of({1: Score(None, "diverged")}, hard={"planted_bias": 0.03})
    assert "The penalty alone cannot be compared with hard debiasing" in said(results)


def test_no_weaker_penalty_is_advised_where_a_stronger_one_only_costs_too_much():
    results = sweep_of({0.1: 0.06}, **{"lambda-1": {"planted_bias": 0.01, "wordsim353": 0.5}})
    assert results.verdict.best_lambda == 0.1
    assert commands(results) == [""]


def test_a_worse_lambda_between_two_tied_ones_is_named():
    assert "At 10, the bias rises" in said(sweep_of({1: 0.05, 10: 0.08, 100: 0.0505}))
