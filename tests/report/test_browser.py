"""What a person sees of a large sweep, in TensorBoard and on a phone."""

import csv
import json
import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from loopback import tensorboard_on
from softdebias.report.figures import run_figures
from softdebias.results import Results
from softdebias.store.json_files import read_json
from synthetic import BUILT_IN, QUICK, classed_documents, labelled_texts

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FLAGS += ["--enable-unsafe-swiftshader"]  # WebGL without a GPU, for the projector


@pytest.fixture
def large_sweep(cli, tmp_path, painted_figures):
    """3 seeds, a varied option and a task: over 40 runs."""
    text = tmp_path / "text.txt"
    lines = enumerate(classed_documents(2000))
    text.write_text("\n".join(f"{line} {BUILT_IN.neutral[n % 40]}" for n, (line, _) in lines))
    with (task := tmp_path / "people.csv").open("w", newline="") as out:
        rows = [(re.sub(r"w(\d)\d*", r"t\1w0", text), *rest) for text, *rest in labelled_texts(600)]
        csv.writer(out).writerows([("text", "occupation", "gender"), *rows])
    flags = ["--seeds", 3, "--vary", "warmup=0.25,0.5", "--posthoc", "blind", "--pca-ks", "1,3,14"]
    flags += ["--task", task, "--task-label", "occupation", "--task-class", "gender"]
    out = tmp_path / "run"
    output = cli(
        "sweep", text, "--out", out, *QUICK, "--epochs", 3, *flags, "--quality-budget", 0.3
    )
    results = json.loads((out / "results.json").read_text())
    assert len(results["variants"]) > 40
    place = re.search(r"localhost:6006/(\S+)", output.out)[1]
    return SimpleNamespace(out=out, place=place, results=results, verdict=results["verdict"])


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield browser.new_page(viewport={"width": 1600, "height": 1000})


@pytest.mark.external
def test_a_large_sweep_in_a_browser(large_sweep, page):
    """One test, so that the sweep is trained once."""
    expect.set_options(timeout=15_000)
    with tensorboard_on(large_sweep.out) as url:
        check_tensorboard(large_sweep, url, page)
    check_the_report_on_a_laptop(large_sweep, page)
    check_the_report_on_a_phone(large_sweep, page)
    check_the_figures(large_sweep)


def check_tensorboard(sweep, url, page):
    winner = sweep.verdict["winner"]

    def printed_link():
        for sentence in sweep.verdict["sentences"]:
            expect(page.get_by_text(sentence)).to_be_in_viewport()
        page.get_by_role("tab", name="scalars", exact=True).click()
        expect(page.locator("tf-scalar-card:visible").first).to_be_in_viewport()

    def first_screen():
        for tag in ("0_verdict/answer", "0_verdict/bias-against-lambda"):
            expect(page.locator("image-card", has_text=tag).locator("img")).to_be_in_viewport()

    def hparams():
        rows = page.locator("tf-hparams-table-view vaadin-grid-cell-content:visible")
        expect(rows.filter(has_text=f"{winner} in run")).to_be_visible()
        cells = [text.strip() for text in rows.all_inner_texts() if text.strip()]
        first = next(n for n, text in enumerate(cells) if text.startswith(f"{winner} in run"))
        gaps = [
            v["scores"]["task/tpr_gap"]["value"]
            for v in sweep.results["variants"]
            if v["name"] == winner
        ]
        gap, _, _, *named = cells[first + 1 : first + 6]
        assert [gap, *named] == [f"{sum(gaps) / 3:.3f}", winner, "best"]
        expect(rows.filter(has_text="Lambda").first).to_be_in_viewport()
        assert "Lambda" in cells
        expect(rows.filter(has_text="best")).to_be_in_viewport()

    def projector():
        frame = page.frame_locator("iframe").frame_locator("iframe")
        expect(
            frame.get_by_text(f"{len(sweep.verdict['standings'])} tensors found")
        ).to_be_visible()
        expect(frame.get_by_title("projector/0-labels.tsv")).to_be_visible()  # the baseline's

    places = {
        first_screen: "",
        printed_link: sweep.place,
        hparams: "#hparams",
        projector: "#projector",
    }
    for check, place in places.items():
        # TensorBoard serves its pages while it is still reading the logs.
        for attempts_left in (3, 2, 1, 0):
            page.goto("about:blank")
            page.goto(url + place)
            try:
                check()
                break
            except (AssertionError, ValueError, IndexError, StopIteration):
                if not attempts_left:
                    raise


def check_the_report_on_a_laptop(sweep, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto((sweep.out / "report.html").as_uri())
    for sentence in sweep.verdict["sentences"]:
        expect(page.get_by_text(sentence)).to_be_in_viewport(ratio=1)
    lead = page.get_by_role("img", name="Bias and quality lost against lambda")
    expect(lead).to_be_in_viewport(ratio=1)
    expect(page.get_by_alt_text("Bias against quality")).to_be_hidden()
    assert page.locator(".beside .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def check_the_report_on_a_phone(sweep, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((sweep.out / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator(".answers")).to_be_in_viewport(ratio=1)
    best = page.get_by_role("cell", name="best", exact=True)
    box = best.bounding_box()
    assert box["x"] + box["width"] < 360
    for text in ("Swipe", "predicts occupation, and should be fair to gender", "bridge1"):
        expect(page.get_by_text(text).first).to_be_visible()
    expect(page.get_by_text("warmup 0.5 against 0.25")).to_be_visible()
    heading = page.get_by_role("heading", name="The task", exact=True).bounding_box()
    assert 0 < page.get_by_role("rowheader", name="pilot").bounding_box()["y"] - heading["y"] < 740
    assert page.locator(".beside .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.get_by_text("Each score against lambda").click()
    assert page.get_by_role("img", name="Planted bias").bounding_box()["width"] > 300


def check_the_figures(sweep):
    results = read_json(sweep.out / "results.json", Results)
    results.verdict.standings["hard"].ruled_out = "we say so"
    figures = run_figures(results)
    winner = sweep.verdict["winner"]
    (trade_off,) = figures["bias-against-quality"].axes
    assert {f"{winner} (best)", "hard (ruled out)"} <= {one.get_label() for one in trade_off.lines}
    for name in ("neutral-words", "task-gaps"):
        assert winner in [line.get_label() for line in figures[name].axes[0].lines]
