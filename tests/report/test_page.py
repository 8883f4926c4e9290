"""The page in headless Chromium."""

import os
import shutil

import networkx as nx
import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = [
    "</script><img src=x onerror=window.ran=1>",
    "<!-- <b>$$x^2$$</b> {{ 1 }} @{y}",
    '=1+1,"\x00\x1b&amp;',
]
ARABIC = "ميناء الصيد"

# Where a node of the graph is, in the window.
NODE = """(phrase) => {
  const nodes = Bokeh.documents.map((it) => it.get_model_by_name("nodes")).find(Boolean);
  const view = Bokeh.index.get_one(nodes.document.roots()[0]);
  const at = nodes.data.phrase.indexOf(phrase), box = view.el.getBoundingClientRect();
  const {x_scale, y_scale} = view.frame;
  return [box.x + x_scale.compute(nodes.data.x[at]), box.y + y_scale.compute(nodes.data.y[at])];
}"""
BARS = """() => Bokeh.documents.map((it) => it.get_model_by_name("bars")).find(Boolean).data"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if "KPE_NEEDS_BROWSER" in os.environ else pytest.skip)("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def opened(browser):
    """Any request, script error or refusal by the page's own policy fails the test."""
    context, faults = browser.new_context(offline=True), []

    def open_page(report, width=1280):
        page, address = context.new_page(), report.page.as_uri()
        page.set_viewport_size({"width": width, "height": 800})
        page.on(
            "request",
            lambda it: it.url == address or it.url.startswith("data:") or faults.append(it.url),
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda it: it.type in ("error", "warning") and faults.append(it.text))
        page.goto(address)
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_page
    context.close()
    assert faults == []


def test_searching_sorting_and_choosing(opened, report, write):
    emoji = [
        write.post(5, "Café row", "pier", text=f"👩‍🚀🌊 {write.word()} Café row 🦭 pier")
        for _ in range(9)
    ]
    page = opened(report(write.usual(range(6)) + emoji + write.posts(2, 1, "Café row")))
    expect(page.locator("#rising-posts .phrase")).to_have_text(["pier", "Café row"])
    shown = page.locator("#top tbody tr:visible .phrase")
    by_use = shown.all_text_contents()

    page.locator("#top").get_by_role("button", name="Documents").click()
    assert shown.all_text_contents()[:2] == ["pier", "Café row"]
    page.locator("#top").get_by_role("button", name="Phrase", exact=True).press("Enter")
    expect(shown).to_have_text(sorted(by_use, key=str.lower))
    page.get_by_role("searchbox").fill("CAFE")
    expect(shown).to_have_text(["Café row"])
    expect(page.get_by_role("status")).to_have_text("1 of 14")

    shown.click()
    expect(page.locator("#chosen")).to_have_text("Café row")
    assert page.evaluate(BARS)["documents"] == [0, 2, 0, 0, 0, 9]
    expect(page.locator("#examples mark.chosen")).to_have_text(["Café row"] * 3)
    expect(page.locator("#examples mark:not(.chosen)")).to_have_text(["pier"] * 3)


def test_users_text_stays_text(opened, report, write, saved):
    phrases = [*MARKUP, ARABIC]
    posts = [write.post(5, *MARKUP) | {"id": MARKUP[0], "title": MARKUP[0]} for _ in range(9)]
    posts += [
        write.post(5, ARABIC, text=f"وصلنا إلى {ARABIC} اليوم {write.word()}!") for _ in range(9)
    ]
    found = report(saved(write.usual(range(6)) + posts, "<img src=x>.jsonl"))
    page = opened(found)
    printed = [it.replace("\x00\x1b", "\ufffd\ufffd") for it in phrases]
    assert page.title() == "Keyphrases in <img src=x>.jsonl"
    for phrase in printed:
        page.locator("#top").get_by_role("button", name=phrase, exact=True).click()
        assert page.locator("#chosen").text_content() == phrase
        assert page.locator("#examples mark.chosen").first.text_content() == phrase
    expect(page.locator("#examples .text").first).to_have_css("direction", "rtl")

    page.locator("#graph").scroll_into_view_if_needed()
    for phrase in printed[:2]:
        page.mouse.move(*page.evaluate(NODE, phrase), steps=3)
        expect(page.locator(".bk-tooltip-row-value").first).to_have_text(phrase)
    page.mouse.click(*page.evaluate(NODE, phrase))
    expect(page.locator("#chosen")).to_have_text(phrase)
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None

    graph = nx.read_graphml(found.tables / "graph.graphml")
    assert set(printed[:3]) <= {label for _, label in graph.nodes(data="label")}
    assert f"'{printed[2]}" in set(found.top.phrase)
    cells = [
        cell
        for file in found.tables.glob("*.csv")
        for row in found.cells(file.name)
        for cell in row
    ]
    assert [cell for cell in cells if cell.startswith(("=", "+", "@"))] == []


def test_undated_papers_on_a_phone(opened, report, write):
    papers = [write.paper(None, it, f"{it} maps") for it in ["soil", "x" * 150] * 5]
    page = opened(report(papers), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("[id^=rising], .course").count() == 0
    expect(page.locator("#detail")).to_be_hidden()

    cited = page.locator("#fields").get_by_role("button", name="soil maps")
    cited.click()
    expect(page.locator("#examples .text").first).to_be_in_viewport()
    expect(page.locator("#examples .text").first).to_have_text("A survey of soil maps")
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(cited).to_be_focused()
