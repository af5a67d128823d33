"""The figures beside the verdict, and the whiskers of all figures."""

import pytest

from made_up import PLANTED, SEARCH, judged
from softdebias.config import THOROUGH
from softdebias.report.figures import leading_name, run_figures
from softdebias.report.lambda_grid import cell_titles
from softdebias.report.lead_figures import bias_against_lambda, bias_against_quality
from softdebias.report.terms import short_answers, verdict_terms
from softdebias.report.whiskers import mark_of
from softdebias.results import Results, Score
from softdebias.store.json_files import read_json
from softdebias.verdict.variant_runs import rows_by_name

LEFT = {"lambda-0.1": 0.06, "lambda-1": 0.045, "lambda-10": 0.0455, "lambda-100": 0.06}
LEFT |= {"lambda-10_thorough": 0.02, "hard": 0.03}
FIELDS = {"lambda-10_thorough": {"options": THOROUGH}}


def swept(left=LEFT, baseline=PLANTED, key="planted_bias"):
    return judged(baseline, {name: {key: value} for name, value in left.items()}, fields=FIELDS)


def lines_of(panel):
    return {line.get_label(): line for line in panel.lines}


def whiskers_of(panel):
    upright = (
        line for line in panel.lines if len(set(line.get_xdata())) == 1 < len(line.get_xdata())
    )
    return [tuple(line.get_ydata()) for line in upright]


def test_the_lead_figure_has_the_verdicts_numbers_and_marks_the_best_lambda():
    results = swept()
    bias, quality = bias_against_lambda(results).axes
    for panel, field in ((bias, "bias_left"), (quality, "quality_lost")):
        values, margins = (
            [getattr(results.verdict.standings[name], key) for name in LEFT]
            for key in (field, f"{field}_margin")
        )
        lines = lines_of(panel)
        drawn = [*lines["penalty alone"].get_ydata(), *lines["thorough"].get_ydata()]
        assert [*drawn, lines["hard debiasing"].get_ydata()[0]] == values
        ends = [(v - margin, v + margin) for v, margin in zip(values, margins, strict=True)]
        assert whiskers_of(panel) == ends[:-1]
    ticks = [label.get_text() for label in quality.get_xticklabels()]
    marked = {text.get_text(): ticks[text.get_position()[0]] for text in bias.texts}
    assert marked == {"best lambda": "1", "tied": "10"}
    assert list(short_answers(results).values()) == [
        "lambda-10_thorough",
        "1 (tied with 10)",
        "worse",
        "better",
    ]


def test_a_task_takes_the_place_of_planted_bias_and_a_winning_edit_is_shown():
    shifts = {"lambda-1": 0.04, "lambda-10": 0.03, "hard": 0.02, "neutralize": 0.001}
    results = swept(shifts, SEARCH, "task/rank_shift")
    bias, _ = bias_against_lambda(results).axes
    margin = results.verdict.standings["lambda-1"].gap_change_margin
    assert whiskers_of(bias)[0] == (0.04 - margin, 0.04 + margin)
    assert lines_of(bias)["neutralize (best)"].get_ydata()[0] == 0.001
    assert "Rank shift" in verdict_terms(results)
    assert not {"Planted bias", "Thorough"} & verdict_terms(results).keys()


def test_if_nothing_decides_the_figure_chooses_nothing():
    results = swept(baseline={"direct_bias": 0.1, "wordsim353": 0.6}, key="direct_bias")
    bias, _ = bias_against_lambda(results).axes
    assert "cannot choose" in bias.get_title()
    assert not bias.texts
    assert bias_against_quality(results) is None
    assert list(short_answers(results).values()) == ["no winner", *["unknown"] * 3]


def test_with_no_lambdas_the_scatter_leads_and_only_its_legend_names_the_winner():
    results = swept({"hard": 0.03, "pca": 0.02})
    figures = run_figures(results)
    (panel,) = figures[leading_name(figures)].axes
    assert {"hard (best)", "pca (ruled out)"} <= lines_of(panel).keys()
    assert not panel.texts


@pytest.mark.parametrize(
    ("key", "value", "end", "limit"),
    [("control_pairs", 0.99, 1, 1), ("direct_bias", 0.01, 0, 0), ("simlex999", -0.99, 0, -1)],
)
def test_a_whisker_stops_where_the_score_does(key, value, end, limit):
    results = judged(PLANTED | {key: 0.5}, {"hard": {key: Score(value, error=0.1)}})
    rows = rows_by_name(results.variants)
    assert mark_of(results, rows, "hard", key).ends[end] == limit


def test_other_scores_have_the_paired_interval_and_the_baseline_has_none(sweep):
    results = read_json(sweep.out / "results.json", Results)
    for variant in results.variants:
        shift = 0.1 * variant.seed + (0 if variant.is_baseline else 0.01 + 0.001 * variant.seed)
        variant.scores["direct_bias"] = Score(0.4 + shift)
        variant.scores["task/tpr_gap_change"] = Score(0.1)
        variant.scores["task/tpr_gap_change_margin"] = Score(0.1)
    rows = rows_by_name(results.variants)
    margin = rows["hard"].difference_from(rows["lambda-0"], "direct_bias").margin
    assert margin < rows["hard"].estimate("direct_bias").margin / 10
    panels = run_figures(results)["metrics-against-lambda"].axes
    (panel,) = (one for one in panels if one.get_title().startswith("Direct bias\n"))
    widths = [high - low for low, high in whiskers_of(panel)]
    assert widths == pytest.approx([2 * margin] * (len(rows) - 1))
    assert not [title for title in cell_titles(results) if "change" in title.lower()]
