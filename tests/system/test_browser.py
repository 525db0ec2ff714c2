"""The report in headless Chromium: on a phone, on a laptop and on paper."""

import re
import shutil
import subprocess
from collections import Counter

import pytest
from support import crowd

from spade_eval import evaluate

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.system, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PAPER_WIDTH = 718
"""A4 with margins of 1 cm, in pixels."""
LABELS = """[...document.querySelectorAll('.panels text')].map(text => {
    const box = text.getBoundingClientRect(), panel = text.closest('svg').getBoundingClientRect();
    const {a, b} = text.getScreenCTM();
    return {
        text: text.textContent,
        size: parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b),
        cut: Math.max(panel.left - box.left, box.right - panel.right,
                      panel.top - box.top, box.bottom - panel.bottom),
    };
})"""
CELLS = "cells => cells.flatMap(cell => [...cell.childNodes].map(node => node.textContent))"
SCROLLERS = """[...document.querySelectorAll('.scroll')].map(one => ({
    hides: one.scrollWidth > one.clientWidth,
    says_so: one.querySelector('.more').offsetHeight > 0,
    is_figure: !!one.closest('figure'),
}))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return evaluate(**crowd.given(), gate="production").save(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def opened(report):
    with playwright.sync_playwright() as tool:
        browser = tool.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)

        def at(width, unfolded=True):
            page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
            page.goto(report.as_uri())
            if unfolded:
                page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
                page.screenshot()  # waits until it is drawn
            return page

        yield at
        browser.close()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_fits_and_every_label_is_whole_and_large_enough(opened, width):
    page = opened(width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    labels = page.evaluate(LABELS)
    assert {"华东地区新用户", "عملاء الشرق الأوسط"} <= {one["text"] for one in labels}
    assert [one for one in labels if one["size"] < 10 or one["cut"] > 1] == []
    for legend in page.locator(".legend", has_text="ItemKNN").all():
        assert set(crowd.MODELS[3:]) <= set(legend.locator("bdi").all_inner_texts())
    shown = page.locator(".columns").first
    assert shown.locator(".ranked").count() == len(crowd.MODELS)
    assert "千与千寻" in shown.inner_text()
    assert page.locator("img, .panels b").count() == 0


def test_nothing_is_hidden_on_a_laptop_and_a_phone_says_what_is(opened):
    assert not any(one["hides"] or one["says_so"] for one in opened(1280).evaluate(SCROLLERS))
    found = opened(390).evaluate(SCROLLERS)
    assert all(one["hides"] == one["says_so"] for one in found)
    assert {one["is_figure"] for one in found if one["hides"]} == {False}


def test_no_column_is_wider_than_the_paper(opened):
    page = opened(PAPER_WIDTH, unfolded=False)
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == PAPER_WIDTH
    assert not any(one["hides"] for one in page.evaluate(SCROLLERS))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_the_printed_page_has_every_folded_section_and_every_number(opened, tmp_path):
    page = opened(1280, unfolded=False)
    margins = dict.fromkeys(["left", "right", "top", "bottom"], "1cm")
    page.pdf(path=tmp_path / "page.pdf", format="A4", margin=margins)
    command = ["pdftotext", "-raw", tmp_path / "page.pdf", "-"]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    shown = " ".join(page.locator("details td").evaluate_all(CELLS))
    wanted, found = (Counter(re.findall(r"\d\.\d{3,4}", text)) for text in (shown, printed))
    assert wanted.total() > 3_000
    assert wanted - found == Counter()
    assert "Packages that computed the results" in printed


def test_a_forced_dark_mode_leaves_the_figures_as_they_are(opened):
    page = opened(1280, unfolded=False)
    figure = page.locator("figure").first
    before = figure.screenshot()
    page.emulate_media(color_scheme="dark")
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    assert figure.screenshot() == before
    page.evaluate("document.querySelector('meta[name=color-scheme]').remove()")
    assert figure.screenshot() != before
