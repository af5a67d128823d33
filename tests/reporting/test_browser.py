"""What a person sees in TensorBoard is what results.json says."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from loopback import tensorboard_on

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FLAGS += ["--enable-unsafe-swiftshader"]  # WebGL without a GPU, for the projector


@pytest.fixture
def tensorboard_url(sweep):
    with tensorboard_on(sweep.out) as url:
        yield url


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield browser.new_page(viewport={"width": 1800, "height": 1100})


def test_tensorboard_shows_the_results(sweep, tensorboard_url, page):
    names = list(dict.fromkeys(name for name, _ in sweep.variants))

    def text():
        expect(page.get_by_text("between male and female")).to_be_visible()

    def hparams():
        rows = page.locator("tf-hparams-table-view vaadin-grid-cell-content:visible")
        expect(rows.filter(has_text=re.compile(r"^\s*hard\s*$")).first).to_be_visible()
        cells = [text.strip() for text in rows.all_inner_texts() if text.strip()]
        for name in names:
            # The trial, its method, lambda and k, then bias left, quality lost and clustering.
            shown = cells[cells.index(name) + 6]
            mean = sum(sweep.score(name, "residual/clustering", seed) for seed in (0, 1)) / 2
            assert float(shown) == pytest.approx(mean, rel=1e-3, abs=1e-6)

    def timeseries():
        expect(page.get_by_text("0_verdict/answer").first).to_be_visible()

    def images():
        expect(page.get_by_text("0_verdict/answer").first).to_be_visible()

    def projector():
        frame = page.frame_locator("iframe").frame_locator("iframe")
        expect(frame.get_by_text(f"{len(names)} tensors found")).to_be_visible()

    expect.set_options(timeout=15_000)
    for check in (timeseries, text, hparams, images, projector):
        page.goto(f"{tensorboard_url}#{check.__name__}")
        # TensorBoard serves its pages while it is still reading the logs.
        for attempts_left in (3, 2, 1, 0):
            page.reload()
            try:
                check()
                break
            except (AssertionError, ValueError, IndexError):
                if not attempts_left:
                    raise
