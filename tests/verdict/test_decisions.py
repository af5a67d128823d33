"""Each rule of the verdict, on scores just either side of it."""

import shlex

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from made_up import DROPPED, ERROR, FORCED, PLANTED, SEARCH, judged, said
from softdebias.results import Score
from softdebias.verdict.standings import ONLY_FORCED, Ranking
from softdebias.verdict.variant_runs import featured, featured_for_damage


def just_clear_at(risk):
    return ERROR * stats.t(19).isf(risk)


@pytest.mark.parametrize(("count", "risk"), [(1, 0.025), (2, 0.025), (10, 0.005)])
def test_the_more_variants_the_clearer_a_gain_must_be(count, risk):
    def verdict(factor):
        changes = {f"idle-{n}": {} for n in range(1, count)}
        changes["ours"] = {"planted_bias": 0.1 - factor * just_clear_at(risk)}
        return judged(PLANTED, changes).verdict

    assert verdict(1.02).winner == "ours"
    assert verdict(0.98).winner is None
    assert verdict(0.98).standings["ours"].outcome == "no clear gain"


@pytest.mark.parametrize(("factor", "named"), [(1.02, "simlex999"), (0.98, None)])
def test_a_single_tests_loss_is_named_allowing_for_the_number_of_tests(factor, named):
    baseline = PLANTED | {"simlex999": 0.3, "analogies": 0.4}
    ours = {"planted_bias": 0.05, "simlex999": 0.3 - factor * just_clear_at(0.05 / 3)}
    assert judged(baseline, {"ours": ours}).verdict.standings["ours"].quality_test == named


@pytest.mark.parametrize(("error", "deciding"), [(0.024, ["planted_bias"]), (0.026, [])])
def test_the_baselines_planted_bias_must_be_four_errors(error, deciding):
    results = judged(PLANTED | {"planted_bias_error": error}, {"ours": {"planted_bias": 0.01}})
    assert results.verdict.deciding == deciding
    assert ("shows no clear planted bias" in said(results)) == (not deciding)


@pytest.mark.parametrize(
    ("least_biased", "other", "winner"),
    [(0.596, 0.6, "a"), (0.594, 0.6, "b"), (0.596, 0.62, "a"), (0.592, 0.596, "a")],
)
def test_a_tied_variant_wins_only_if_it_saves_half_the_budget(least_biased, other, winner):
    """Quality above the baseline's saves nothing."""
    changes = {
        "a": {"planted_bias": 0.020, "wordsim353": least_biased},
        "b": {"planted_bias": 0.021, "wordsim353": other},
    }
    assert judged(PLANTED, changes).verdict.winner == winner


@pytest.mark.parametrize(
    ("shift", "share_gap", "reason"),
    [
        (FORCED, 0.199, ONLY_FORCED),
        (FORCED, 0.19, None),
        (0.001, 0.199, None),
    ],
)
def test_a_forced_shift_counts_only_with_a_narrower_share_gap(shift, share_gap, reason):
    ours = {"task/rank_shift": shift, "task/share_gap": share_gap}
    verdict = judged(SEARCH, {"ours": ours}).verdict
    assert verdict.standings["ours"].ruled_out == reason
    assert verdict.winner == (None if reason else "ours")


@pytest.mark.parametrize(
    ("lead", "is_beaten"),
    [
        ({}, False),
        ({"task/rank_shift": 0.019}, False),
        ({"task/rank_shift": 0.01}, True),
        ({"task/share_gap": 0.09}, True),
        ({"task/precision": 0.7}, True),
    ],
)
def test_a_clear_lead_on_any_score_beats_dropping_the_markers(lead, is_beaten):
    ours = {"task/rank_shift": 0.03, "task/share_gap": 0.15, "task/precision": 0.68} | lead
    results = judged(SEARCH | DROPPED | {"task/precision": 0.68}, {"ours": ours})
    assert results.verdict.winner == "ours"
    figures = "a rank shift of 0.0200 and a share gap of 0.100 at a precision of 0.680"
    assert (figures in said(results)) != is_beaten


def test_a_searchs_figures_are_given_before_and_after():
    ours = {"task/rank_shift": 0.03, "task/share_gap": 0.15, "task/precision": 0.696}
    text = said(judged(SEARCH, {"ours": ours}))
    assert "from 0.0500 to 0.0300 (-0.0200 ±0.0021)" in text
    assert "share gap from 0.200 to 0.150" in text
    assert "loses 0.004 ±0.002 on precision" in text


@pytest.mark.parametrize(
    ("quality", "cost"), [(0.604, "gains 0.004"), (0.6, "loses 0.000"), (0.596, "loses 0.004")]
)
def test_the_cost_has_its_sign_and_size(quality, cost):
    text = said(judged(PLANTED, {"ours": {"planted_bias": 0.03, "wordsim353": quality}}))
    assert f"leaves 30% ±2% of the planted bias, and {cost} ±0.002 on the quality tests" in text


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_winner_that_was_given_the_tests_labels_is_marked(is_shared):
    ours = {"planted_bias": Score(0.03, shared_evidence=is_shared, error=ERROR)}
    assert ("labels it was given" in said(judged(PLANTED, {"ours": ours}))) == is_shared


@pytest.mark.parametrize(("seeds", "extent"), [(1, "from one seed"), (2, "over 2 seeds")])
def test_the_verdict_counts_its_seeds_and_ties(seeds, extent):
    changes = {name: {"planted_bias": 0.03} for name in "abcdef"}
    text = said(judged(PLANTED, changes, seeds))
    assert f"{extent}, and it is tied with b, c, d and 2 more." in text


def wobbling(value, margin):
    """A rank shift whose noise, of this 95% margin, moves in step with that of the others."""
    wobble = np.resize([1, -1], 20) * margin / stats.t(19).isf(0.025) / 19**0.5
    return {"task/rank_shift": Score(value, jackknife=tuple(value + wobble))}


@given(st.lists(st.tuples(*[st.floats(0, 0.02)] * 3), min_size=2, max_size=5))
@example([(0.017, 0.015, 0), (0.0065, 0.005, 0), *[(0, 0.001, 0)] * 3])  # the best is noisiest
def test_variants_that_are_called_tied_never_differ_clearly(variants):
    changes = {
        f"v{number}": wobbling(0.05 - gain, margin) | {"task/precision": 0.7 - cost / 2}
        for number, (gain, margin, cost) in enumerate(variants)
    }
    results = judged(SEARCH | wobbling(0.05, 0), changes)
    ranking = Ranking(results, 0.01)
    tied = [ranking.winner, *ranking.tied] if ranking.winner else []
    assert not any(ranking.is_clearly_below(a, b) for a in ranking.eligible for b in tied)


def test_the_scores_against_hard_debiasing_are_sorted_by_their_better_direction():
    def note(soft, hard):
        baseline = PLANTED | {"direct_bias": 0.1}
        return judged(baseline, {"lambda-1": soft, "hard": hard}).verdict.notes[-1].lower()

    forced = {"direct_bias": Score(0.0, by_construction=True), "wordsim353": 0.594}
    better, worse = note({"direct_bias": 0.02}, forced).split("worse on")
    assert "lambda-1 is better on: wordsim" in better
    assert "by construction" not in better
    assert "direct bias (by construction)" in worse
    assert "not clearly different" in note({"direct_bias": 0.099}, {})


def test_the_figures_feature_the_baseline_the_winner_the_best_training_and_hard():
    scores = {  # planted bias, WordSim-353 and the neighbours that paired words keep
        "lambda-100": (0.01, 0.5, 0.7),
        "edit": (0.02, 0.6, 0.8),
        "lambda-1": (0.05, 0.6, 0.9),
        "lambda-10": (0.03, 0.6, 0.9),
        "hard": (0.04, 0.6, 0.6),
        "wrecker": (0.06, 0.6, 0.0),
    }
    keys = "planted_bias", "wordsim353", "paired_stability"
    results = judged(PLANTED, {n: dict(zip(keys, one, strict=True)) for n, one in scores.items()})
    names = ["lambda-0", "edit", "lambda-10", "hard"]
    assert [row.name for row in featured(results)] == names
    assert [row.name for row in featured_for_damage(results)] == [*names, "wrecker"]


@pytest.mark.parametrize(
    ("name", "options", "flags"),
    [
        ("lambda-1", {}, ["--lambda", "1"]),
        ("lambda-10_thorough", {"conditional": 1, "refit": 1}, []),
    ],
)
def test_the_command_for_a_winner_names_what_is_not_the_default(name, options, flags):
    fields = {name: {"options": options, "vectors": "vectors.bin"}}
    advice = judged(PLANTED, {name: {"planted_bias": 0.01}}, fields=fields).verdict.advice
    assert shlex.split(advice[1].command) == ["softdebias", "train", "text", *flags]


@pytest.mark.parametrize(
    ("reweighted", "outcome"),
    [(0.09, "beats every variant, with"), (0.099, "(if not clearly)"), (0.101, None)],
)
def test_reweighting_beats_the_winner_clearly_or_narrowly_or_not(reweighted, outcome):
    baseline = {"task/tpr_gap": 0.2, "task/accuracy": 0.8}
    baseline |= {"task/reweighted_gap": reweighted, "task/reweighted_accuracy": 0.7}
    text = said(judged(baseline, {"ours": {"task/tpr_gap": 0.1}}))
    assert outcome in text if outcome else "reweighting" not in text


def test_the_markers_are_dropped_with_the_vectors_that_the_user_already_has():
    changes = {"ours": {"task/rank_shift": 0.03}, "untouched": {"task/dropped/precision": 0.75}}
    assert "at a precision of 0.750" in said(judged(SEARCH | DROPPED, changes))


def test_a_gap_that_stays_is_given_beside_that_of_chance():
    baseline = {"task/tpr_gap": 0.2, "task/tpr_gap_floor": 0.03, "task/accuracy": 0.8}
    assert "which is 0.200, and 0.030 by chance" in said(judged(baseline, {"ours": {}}))


def test_a_task_that_cannot_be_scored_is_not_passed_over_in_silence():
    baseline = PLANTED | {"task/tpr_gap": Score(None, "it has one class")}
    results = judged(baseline, {"ours": {"planted_bias": 0.03}})
    assert results.verdict.winner == "ours"
    assert "the task's gap by gender is undefined, since it has one class" in said(results)


def test_every_cost_of_a_winner_is_told():
    baseline = PLANTED | {"simlex999": 0.3}
    text = said(judged(baseline, {"ours": {"planted_bias": 0.03, "simlex999": 0.288}}))
    assert "loses 0.006" in text
    assert "clearly loses 0.012 on SimLex" in text


@pytest.mark.parametrize(("seeds", "options"), [(2, {}), (3, {"conditional": 1})])
def test_only_what_the_sweep_lacks_is_advised(seeds, options):
    changes = {"lambda-1": {}, "edit": {"planted_bias": 0.01}}
    results = judged(PLANTED, changes, seeds, {"lambda-1": {"options": options}})
    added = [step.command.partition("--resume ")[2] for step in results.verdict.further_advice]
    assert added == ([] if options else ["--add-thorough", "--seeds 3"])
