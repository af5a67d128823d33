"""The report, its tables and its figures."""

import csv
import html
import re
import shlex
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import markdown
import pytest

from softdebias.cli.arguments import build_parser
from softdebias.config.loading import config_values, load_config, typed_values
from softdebias.config.options import flags_of, options_of
from softdebias.metrics.table import METRICS, row_of
from softdebias.report.escaping import markdown_text
from softdebias.report.latex import latex_table
from softdebias.report.tables import Cell, Table, score_cell
from softdebias.report.terminal import format_table
from softdebias.results import MovedWord, Results, Score, WordScore
from softdebias.store.json_files import read_json, write_json

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$a_{b$", "*x* | [y](z)"]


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
    text = (tmp_path / "report.html").read_text()
    assert text.replace(str(tmp_path), str(sweep.out)) == (sweep.out / "report.html").read_text()
    page = Page(text)
    assert text.count("data:image/png") == len(list(tmp_path.glob("figures/*.png"))) >= 3
    assert all(source.startswith("data:image/png") for source in page.sources)
    mean = (
        sweep.score("lambda-0", "direct_bias", 0) + sweep.score("lambda-0", "direct_bias", 1)
    ) / 2
    for expected in (
        f"{mean:.3f}",
        sweep.results["corpus"]["sha256"],
        "epochs = 2",
        "between male and female",
        "Word embeddings",
        "Hard debiasing projects",
        "torch 2.",
    ):
        assert expected in page.text


def test_users_words_stay_text(cli, sweep, tmp_path, painted_figures):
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


def test_the_glossary_of_the_differences_does_not_speak_of_levels(sweep):
    folds = (sweep.out / "report.html").read_text().split("<details>")
    (levels,) = (fold for fold in folds if fold.startswith("<summary>Bias and quality<"))
    (differences,) = (fold for fold in folds if fold.startswith("<summary>Difference from"))
    assert "Lower is better" in levels
    assert METRICS["direct_bias"].explanation in differences
    assert "Lower is better" not in differences


def test_a_table_too_wide_for_the_terminal_keeps_every_cell():
    cells = [Cell(f"{number / 1000:.3f}") for number in range(40)]
    text = format_table(Table("wide", "Wide", [METRICS["direct_bias"]] * 40, {"row": cells}, []))
    assert max(map(len, text.splitlines())) <= 100
    assert [word for word in text.split() if word[0] == "0"] == [cell.text for cell in cells]


@pytest.mark.parametrize(
    "flags",
    [
        {"preset": "thorough", "conditional": False},
        {"lambdas": "1,2", "add_thorough": True, "vary": ["dim=8,16", "hold-pairs=0,1"]},
        {"also": ["lambda=0,swap=0.5", "refit=true"], "posthoc": "leace,inlp+hard", "plant": False},
        {"benchmark": ["/a,b.tsv", "/c d.tsv"], "class_field": "sex", "subsample": 1e-5},
    ],
)
def test_the_command_to_repeat_a_run_gives_its_options(flags):
    config = load_config(flags=flags)
    typed = flags_of(typed_values(config_values(config, "sweep"), "sweep"))
    given = vars(build_parser().parse_args(["sweep", "c", "--out", "o", *typed]))
    assert load_config(flags={k: v for k, v in given.items() if k in options_of("sweep")}) == config


def test_the_reports_config_takes_another_preset(sweep, tmp_path):
    block = re.search('<pre id="config">(.*?)</pre>', (sweep.out / "report.html").read_text(), re.S)
    assert html.unescape(block[1]) == (sweep.out / "config.toml").read_text()
    (path := tmp_path / "c.toml").write_text(html.unescape(block[1]).replace("plain", "thorough"))
    assert load_config(path).conditional
    command = re.search("<pre>(.*?)</pre>", (sweep.out / "report.html").read_text())[1]
    assert build_parser().parse_args(shlex.split(html.unescape(command))[1:]).lambdas == "0.01,10"


def test_figures_and_tables_are_fit_for_a_paper(cli, sweep, tmp_path, painted_figures):
    shutil.copy(sweep.out / "results.json", tmp_path)
    cli("report", tmp_path)
    pdf = (tmp_path / "figures/neutral-words.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Type3" not in pdf
    assert "+ is male, - is female" in (tmp_path / "figures/neutral-words.svg").read_text()
    mean = sum(sweep.score("lambda-0", "direct_bias", seed) for seed in (0, 1)) / 2
    assert f"{mean:.3f}" in (tmp_path / "tables/scores.tex").read_text()


@pytest.mark.skipif(not shutil.which("pdftotext") or not shutil.which("pdflatex"), reason="no TeX")
def test_latex_compiles_and_keeps_users_text(sweep, tmp_path):
    names = ["[x] 50% & more", "*a#b", "\\input{nothing}", "<c|d>"]
    table = Table("t", "$t$", [METRICS["direct_bias"]], {n: [Cell("-1†", "±2")] for n in names}, [])
    tables = [latex_table(table), *map(Path.read_text, sweep.out.glob("tables/*.tex"))]
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "a.tex").write_text("\n".join([start, *tables, r"\end{document}"]))
    latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"]
    subprocess.run(latex, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "a.pdf", "-"], cwd=tmp_path, text=True)
    assert [name for name in [*names, "$t$", "lambda-0.01"] if name not in text] == []


def test_a_single_score_keeps_the_mark_that_its_legend_explains():
    assert score_cell(Score(0.25, shared_evidence=True)).text.endswith("†")
    assert "†" not in score_cell(Score(0.25)).text
