"""The HTML report in a real browser."""

import re

import pytest

from ddpdoctor.report import render
from tests.report import examples
from tests.report.browser import chromium

pytestmark = pytest.mark.slow

# For each element that holds text: its colour, and the first background behind it.
COLOURS = """() => [...document.querySelectorAll("main *")]
    .filter(element => [...element.childNodes].some(node => node.nodeType == 3 && node.data.trim()))
    .map(element => {
        let behind = element;
        while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        return [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    })"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    pages = []

    def show(report, **options):
        path = tmp_path / "report.html"
        path.write_text(render(report, "html"))
        page = browser.new_page(**options)
        page.requested, page.complaints = [], []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(error))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield show
    for page in pages:
        page.close()


def luminance(colour):
    channels = [int(channel) / 255 for channel in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_the_page_loads_nothing_and_starts_with_the_verdict_and_the_fix(show):
    page = show(examples.firewall())
    assert (page.requested, page.complaints) == ([page.url], [])
    assert page.inner_text("h1") == "A firewall on node2 drops connections to port 29500"
    assert page.locator(".command").first.bounding_box()["y"] < 600
    assert "entrypoint : train.py" in page.inner_text(".verdict")


def test_the_keyboard_copies_a_command_and_opens_a_rival(show):
    page = show(examples.undecided(), permissions=["clipboard-read", "clipboard-write"])
    fix = page.get_by_text("mend launch.wrong-master-address", exact=True)
    assert not fix.is_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert fix.is_visible()
    for _ in ("its copy button", "the second rival", "the check's copy button"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == examples.PROBE


def test_without_javascript_only_the_copy_buttons_are_missing(show):
    page = show(examples.firewall(), java_script_enabled=False)
    assert examples.OPEN_PORT in page.inner_text("main")
    assert page.get_by_role("button", name="Copy").count() == 0
    page.get_by_text("/dev/shm holds only 64 MB").click()
    assert "emptyDir: {medium: Memory}" in page.inner_text("main")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_both_themes_have_enough_contrast(show, theme):
    page = show(examples.firewall(), color_scheme=theme)
    pairs = [(luminance(ink), luminance(paper)) for ink, paper in page.evaluate(COLOURS)]
    assert (pairs[0][1] < 0.5) == (theme == "dark")
    assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5


def test_print_is_light_and_unfolds_everything(show):
    page = show(examples.undecided(), color_scheme="dark")
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert "mend net.firewall" in page.inner_text("main")
    assert "Copy" not in page.inner_text("main")


@pytest.mark.parametrize("report", [examples.firewall(200), examples.hang(), examples.saying("long" * 100)])
def test_a_phone_needs_no_sideways_scrolling(show, report):
    page = show(report, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_markup_in_a_log_is_shown(show):
    text = "</title></code><img src=missing.png><script>document.title='ran'</script>"
    page = show(examples.saying(text))
    assert page.inner_text("h1") == text
    assert page.title() == f"{text} - ddpdoctor"
    assert (page.locator("img").count(), page.requested) == (0, [page.url])


@pytest.mark.parametrize("width", [375, 1100])
@pytest.mark.parametrize("size", [4, 1024])
def test_the_charts_of_a_slow_job_show_its_late_rank_at_any_size(show, size, width):
    page = show(examples.straggler(size), viewport={"width": width, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= width and not page.complaints
    label, cells = page.locator("#periods text.culprit"), page.locator("#periods .chart path.late").bounding_box()
    assert label.text_content() == f"rank {size * 5 // 8}"
    beside, chart = label.bounding_box(), page.locator("#periods .chart > svg").last.bounding_box()
    assert cells["height"] >= 4 and cells["y"] < beside["y"] + beside["height"] / 2 < cells["y"] + cells["height"]
    assert cells["x"] == pytest.approx(chart["x"] + chart["width"] / 2, abs=2)
    assert page.locator("#steps .bar").count() == (4 if size == 4 else 2)
    assert max(each.bounding_box()["width"] for each in page.locator("#steps .bar .input").all()) > 30
