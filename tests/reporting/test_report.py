"""Intervals, verdicts and the report, on scores that we made up."""

import csv
import shutil
from html.parser import HTMLParser

import markdown
import msgspec
import pytest
from scipy.stats import ttest_rel

from softdebias.evaluation.metrics import METRICS, row_of
from softdebias.reporting.escaping import markdown_text
from softdebias.reporting.summary import rows_of
from softdebias.reporting.tables import Cell, Table
from softdebias.reporting.terminal import format_results, format_table
from softdebias.reporting.verdict import standings, unbeaten, verdict
from softdebias.results import MovedWord, Results, Score, Variant, WordScore
from softdebias.store.records import read_json, write_json

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$a_{b$", "*x* | [y](z)"]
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


def test_the_verdict_follows_the_numbers_and_the_budget(results):
    assert unbeaten(standings(results)) == {"lambda-1", "lambda-10", "lambda-100"}
    sentences = verdict(results)
    assert (
        "lambda-10, which leaves 10% of the baseline's bias and loses at most 0.005" in sentences[0]
    )
    assert sentences[-2:] == ["Better: Planted bias (-0.020).", "No clear difference: WordSim-353."]
    assert "±0.050" in format_results(results)
    for budget, pick in ((0.05, "lambda-100,"), (0, "lambda-1,")):
        results.config["quality_budget"] = budget
        assert pick in verdict(results)[0]
    results.config["quality_budget"] = 0.05
    assert any(sentence.startswith("Worse: WordSim-353") for sentence in verdict(results))


def test_the_verdict_names_the_preset_only_when_the_plain_penalty_loses(results):
    assert "thorough" not in verdict(results)[-1]
    results.variants[:] = [run for run in results.variants if run.name != "lambda-10"]
    assert verdict(results)[0].startswith("Least biased within a quality budget of 0.01: hard")
    assert "--preset thorough" in verdict(results)[-1]


def test_a_variant_that_erases_the_control_pairs_is_never_recommended(results):
    for run in results.variants:
        run.scores["control_pairs"] = Score(0.0 if run.name == "lambda-10" else 0.95)
    assert verdict(results)[0].startswith("Least biased within a quality budget of 0.01: hard")


def test_scores_that_methods_force_do_not_decide(results):
    for run in results.variants:
        planted, forced = run.scores.pop("planted_bias"), Score(0.0 if run.name == "hard" else 0.5)
        run.scores |= {"direct_bias": forced, "weat_mean/terms/gap": forced}
        run.scores["weat_mean/names/gap"] = planted
    assert "lambda-10, which leaves 10%" in verdict(results)[0]
    for run in results.variants:
        del run.scores["weat_mean/names/gap"]
    assert verdict(results)[0].startswith("No winner")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_offline_file_and_is_rebuilt_from_the_results(cli, sweep, tmp_path):
    shutil.copy(sweep.out / "results.json", tmp_path)
    cli("report", tmp_path)
    html = (tmp_path / "report.html").read_text()
    assert html == (sweep.out / "report.html").read_text()
    page = Page(html)
    assert len(page.sources) == len(list(tmp_path.glob("figures/*.png"))) == 4
    assert all(source.startswith("data:image/png") for source in page.sources)
    mean = (
        sweep.score("lambda-0", "direct_bias", 0) + sweep.score("lambda-0", "direct_bias", 1)
    ) / 2
    for expected in (
        f"{mean:.3f}±",
        sweep.results["corpus"]["sha256"],
        "epochs = 2",
        "Least biased",
        "torch 2.",
    ):
        assert expected in page.text


def test_users_words_stay_text(cli, sweep, tmp_path):
    results = read_json(sweep.out / "results.json", Results)
    results.warnings, results.inputs = HOSTILE, HOSTILE
    for variant in results.variants:
        variant.words = {word: WordScore(-0.5) for word in HOSTILE}
        variant.moved_most = [MovedWord(word, 1.0, HOSTILE, HOSTILE) for word in HOSTILE]
    write_json(tmp_path / "results.json", results)
    cli("report", tmp_path)
    page = Page((tmp_path / "report.html").read_text())
    assert "script" not in page.tags
    assert all(word in page.text for word in HOSTILE)
    with (tmp_path / "tables/words.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert [(row["word"], row["bias"]) for row in rows[:2]] == [
        (HOSTILE[0], "-0.5"),
        ("'=1+1", "-0.5"),
    ]
    for word in HOSTILE:
        rendered = Page(markdown.markdown(markdown_text(word), extensions=["tables"]))
        assert (rendered.tags, rendered.text) == ({"p"}, word)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no results.json"), ("{", "Restore the file"), ('{"format_version": 99}', "Upgrade")],
)
def test_results_that_cannot_be_read(cli, tmp_path, content, message):
    if content:
        (tmp_path / "results.json").write_text(content)
    assert message in cli("report", tmp_path, code=2).err


def test_a_variant_that_diverged_in_some_seeds_is_marked_and_never_recommended(results):
    for variant in results.variants:
        if variant.name == "lambda-10" and variant.seed:
            variant.scores = {}
    assert "lambda-10 diverged in 2 of 3 seeds" in format_results(results)
    assert "lambda-10" not in " ".join(verdict(results))


def test_no_score_is_left_out_of_the_report(cli, sweep, tmp_path):
    results = read_json(sweep.out / "results.json", Results)
    keys = list(results.variants[0].scores)
    assert all(row_of(key)[0] in METRICS.values() for key in keys)
    keys += ["weat_mean/third/statistic", "from_a_later_release"]
    for variant in results.variants:
        variant.scores = {key: Score(7 + number / 1000) for number, key in enumerate(keys)}
    write_json(tmp_path / "results.json", results)
    cli("report", tmp_path)
    text = Page((tmp_path / "report.html").read_text()).text
    assert [key for n, key in enumerate(keys) if f"{7 + n / 1000:.3f}" not in text] == []
    assert METRICS["direct_bias"].explanation in text


def test_a_table_too_wide_for_the_terminal_keeps_every_cell():
    cells = [Cell(f"{number / 1000:.3f}") for number in range(40)]
    text = format_table(Table("Wide", [METRICS["direct_bias"]] * 40, {"row": cells}, []))
    assert max(map(len, text.splitlines())) <= 100
    assert [word for word in text.split() if word[0] == "0"] == [cell.text for cell in cells]
