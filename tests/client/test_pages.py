"""The report and the sheet of clusters, in headless Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from support import oracle
from support.daemon import wait_until

pytestmark = pytest.mark.release_only

MARKUP = "</script><img src=x onerror=alert(1)><!--"


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromedriver"):
        pytest.skip("install chromium-driver")
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--no-sandbox", "--disable-background-networking", "--window-size=1200,900"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, name):
        self.driver.get(Path(name).resolve().as_uri())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.driver.execute_script(script, selector)

    def numbers(self, selector):
        return [int(text.replace(",", "")) for text in self.texts(selector) if text]


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    assert chromium.get_log("browser") == []


def test_the_report_puts_the_doubtful_first_and_breaks_the_score_down(desk, page):
    rows = desk.rows("submit", "book", "requests.npy", "-o", "-", "-o", "report.html")
    rows.sort(key=lambda row: -(int(row["score"]) + 1) / (int(row["rival_score"]) + 1))
    page.open("report.html")
    assert page.texts(".card .origin") == [f"requests.npy, glyph {row['glyph']}" for row in rows[:48]]
    assert page.texts(".card .rival .label") == [row["rival_label"] for row in rows[:48]]
    page.find("#next").click()
    assert page.numbers(".card .match b") == [int(row["score"]) for row in rows[48:96]]

    page.find(".card").click()
    row = rows[48]
    assert page.numbers("#detail tr:last-child td") == [int(row["score"]), int(row["rival_score"])]
    ours, theirs = (
        int(each["metrics"][0]) for each in (desk.requests[int(row["glyph"])], desk.library[int(row["id"])])
    )
    assert page.texts("#detail tr:nth-child(4) > *")[:3] == [
        "height",
        str(ours),
        f"{theirs} costs {4 * (ours - theirs) ** 2}",
    ]


def test_the_histogram_tells_what_a_bound_would_do(desk, page):
    desk.ctl("submit", "book", "requests.npy", "-o", "report.html")
    page.open("report.html")
    page.find("#histogram").click()
    bound = int(page.find("#bound").get_property("value"))
    kept = int((desk.best["score"] < bound).sum())
    assert 0 < kept < 300 and page.find("#effect").text.startswith(f"matches {kept} glyphs")
    Select(page.find("#show")).select_by_value("beyond")
    assert page.find("#range").text.endswith(f" of {300 - kept}")


def test_the_report_shows_real_crops_and_mistakes_and_keeps_labels_as_text(desk, page, write_page):
    write_page("one", "HOT L")
    write_page("<b>two", "TOOTH LL", labelled_as="T00TH LL")
    desk.ctl("import", "letters", "one.pgm")
    desk.ctl("relabel", "letters", 0, MARKUP)
    desk.ctl("submit", "letters", "<b>two.pgm", "-o", "report.html")
    page.open("report.html")
    assert page.texts("#confusions button") == ["0 → O ×2", f"H → {MARKUP} ×1"]
    assert "57.14%" in page.texts("#figures b")
    page.find("#confusions button:last-child").click()
    assert page.texts(".card .label")[:2] + page.texts(".origin") == ["H", MARKUP, "<b>two.pgm, glyph 4"]
    assert page.texts("img") == []

    script = "const c = arguments[0]; return [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
    pixels = np.array(page.driver.execute_script(script, page.find(".card .glyph canvas"))).reshape(20, 20, 4)
    assert ["".join(".#"[int(red == 0)] for red in row) for row in pixels[::4, ::4, 0]][1:3] == ["#...#", "#####"]


def test_a_report_of_nothing_and_of_more_than_it_lists(desk, page):
    np.save("none.npy", desk.requests[:0])
    np.save("many.npy", np.tile(oracle.records(1010), 100))
    for stem, ending in (("none", "No such glyphs"), ("many", "only the 100,000 most doubtful.")):
        desk.ctl("submit", "book", f"{stem}.npy", "-o", f"{stem}.html")
        page.open(f"{stem}.html")
        assert page.find("#range").text.endswith(ending)
    assert page.texts("#figures b")[0] == "101,000"
    assert len(page.texts(".card")) == 48


def test_labels_typed_into_the_sheet_read_the_book(desk, page, write_page, tmp_path):
    write_page("one", "TOTO TOTO\nTLTL H")
    desk.ctl("submit", "new", "one.pgm", "--learn", "--ignore-labels", "-o", "sheet.html")
    page.driver.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.open("sheet.html")
    assert page.texts(".count b") == ["6 glyphs", "4 glyphs", "2 glyphs", "1 glyph"]
    assert len(page.texts(".cluster:first-child img")) == 6

    typed = ["=", '"', "'é<", "007"]
    webdriver.ActionChains(page.driver).send_keys(Keys.ENTER.join(typed)).perform()
    page.driver.refresh()
    assert page.find("#done").text == "4 of 4 clusters labelled: 100% of the glyphs"
    page.find("#save").click()
    wait_until(Path("new-labels.csv").exists, "the CSV is saved")
    assert '0,"\'="' in Path("new-labels.csv").read_text()
    desk.ctl(*page.find("#apply").text.split()[1:])
    text = desk.ctl("submit", "new", "one.pgm", "--labelled", "--format", "txt").stdout
    assert text == "TOTO TOTO\nTLTL H\n".translate(dict(zip(b"TOLH", typed, strict=True)))
