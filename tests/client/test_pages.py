"""The report, the sheet of clusters and the proof, in headless Chromium."""

import base64
import io
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from support import oracle
from support.daemon import wait_until
from support.pages import LINES, draw_page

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

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def chord(self, *keys):
        actions = webdriver.ActionChains(self.driver)
        for key in keys:
            actions.key_down(key)
        for key in reversed(keys):
            actions.key_up(key)
        actions.perform()

    def retype(self, text):
        self.chord(Keys.CONTROL, "a")
        self.press(text, Keys.ENTER)

    def values(self):
        return self.driver.execute_script("return [...document.querySelectorAll('textarea')].map((each) => each.value)")

    def ink(self, selector):
        """Of an image or a canvas, from 0 to 1."""
        source = self.driver.execute_script("return arguments[0].src ?? arguments[0].toDataURL()", self.find(selector))
        png = base64.b64decode(source.partition(",")[2] + "==")
        return 1 - np.asarray(Image.open(io.BytesIO(png)).convert("L")) / 255

    def numbers(self, selector):
        return [int(text.replace(",", "")) for text in self.texts(selector) if text]


@pytest.fixture
def page(chromium, tmp_path):
    chromium.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    yield Page(chromium)
    chromium.execute_script("localStorage.clear()")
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


def test_labels_typed_into_the_sheet_read_the_book(desk, page, write_page):
    write_page("one", "TOTO TOTO\nTLTL H")
    desk.ctl("submit", "new", "one.pgm", "--learn", "--ignore-labels", "-o", "sheet.html")
    page.open("sheet.html")
    assert page.texts(".count b") == ["6 glyphs", "4 glyphs", "2 glyphs", "1 glyph"]
    assert len(page.texts(".cluster:first-child img")) == 6

    typed = ["=", '"', "'é<", "007"]
    page.press(Keys.ENTER.join(typed))
    page.driver.refresh()
    assert page.find("#done").text == "4 of 4 clusters labelled: 100% of the glyphs"
    page.find("#save").click()
    wait_until(Path("new-labels.csv").exists, "the CSV is saved")
    assert '0,"\'="' in Path("new-labels.csv").read_text()
    desk.ctl(*page.find("#apply").text.split()[1:])
    text = desk.ctl("submit", "new", "one.pgm", "--labelled", "--format", "txt").stdout
    assert text == "TOTO TOTO\nTLTL H\n".translate(dict(zip(b"TOLH", typed, strict=True)))


def saved(name):
    wait_until(Path(name).exists, f"{name} is saved")
    return Path(name)


def test_the_sheet_shows_a_sample_within_its_word_and_marks_what_is_not_a_letter(desk, page, write_page):
    write_page("one", "TOHT TOT\nTLT OTO")
    desk.ctl("submit", "new", "one.pgm", "--learn", "--ignore-labels", "-o", "sheet.html")
    page.open("sheet.html")
    ink = page.ink(".cluster:nth-child(3) img")
    darkest = [round(ink[3:23, 3 + 26 * at : 23 + 26 * at].max(), 1) for at in range(4)]
    assert darkest == [0.4, 0.4, 1, 0.4]
    assert ["".join(".#"[int(each > 0.9)] for each in row) for row in ink[9:17:4, 57:77:4]] == ["#...#", "#####"]

    page.press("T", Keys.ENTER, "O", Keys.ENTER)
    page.chord(Keys.CONTROL, Keys.ENTER)
    page.press("L")
    page.find("#save").click()
    desk.ctl("relabel", "new", saved("new-labels.csv"))
    Path("one.box").unlink()
    for flags in ([], ["--plain-cuts"]):
        assert (
            desk.ctl("submit", "new", "one.pgm", "--format", "txt", *flags).stdout.replace(" ", "")
            == "TOTTOT\nTLTOTO\n"
        )


def test_lines_typed_into_the_proof_read_a_book_that_had_no_labels(desk, page):
    unseen = "no women were seen near a cave"
    draw_page([*LINES, unseen])[0].save("page.png")
    desk.ctl("submit", "new", "page.png", "--learn", "-o", "new.proof.html")
    page.open("new.proof.html")
    assert page.values() == [""] * 5 and not page.find("#save").is_enabled()
    for line in LINES:
        page.press(line, Keys.ENTER)
    page.chord(Keys.CONTROL, "s")
    saved("new.proofread.xml")
    desk.ctl(*page.find("#apply").text.split()[1:])

    desk.ctl("submit", "new", "page.png", "-o", "next.proof.html")
    page.open("next.proof.html")
    assert page.find("#done").text.startswith("4 of 5 lines checked")
    assert page.values()[-1] == unseen
    assert page.driver.switch_to.active_element.get_attribute("aria-label") == "page.png, line 5"


@pytest.fixture
def proof(desk, page):
    """Of a page whose third line has the one letter, x, that the library lacks."""
    image, boxes = draw_page()
    image.save("boxed.png")
    Path("boxed.box").write_text("\n".join(line for line in boxes if not line.startswith("x")))
    desk.ctl("import", "type", "boxed.png")
    image.save("<i>page.png")
    desk.ctl("submit", "type", "<i>page.png", "-o", "type.proof.html")
    page.open("type.proof.html")
    return page


def test_the_proof_shows_each_line_over_its_text_and_leads_to_the_doubtful_by_keyboard(desk, proof):
    assert proof.texts(".place") == [f"<i>page.png, line {number}" for number in (1, 2, 3, 4)]
    first = 1 - np.asarray(Image.open("boxed.png"))[:100] / 255
    assert proof.ink(".line canvas").sum() == pytest.approx(first.sum(), rel=0.08)
    assert proof.find(".line canvas").rect["y"] < proof.find(".line textarea").rect["y"]
    top = proof.find("#map .current").rect["y"]
    proof.press(Keys.DOWN)
    assert proof.find("#map .current").rect["y"] > top and proof.find("#legend").text == "■ body"
    proof.press(Keys.UP)
    read = proof.values()
    assert (
        read[2] != LINES[2] and len(proof.texts("#lines mark")) == len(proof.texts(".line:nth-child(3) .scan i")) == 1
    )

    proof.press(Keys.DOWN, Keys.DOWN, Keys.TAB, Keys.TAB)
    assert proof.driver.switch_to.active_element.get_attribute("value") == LINES[3]
    proof.chord(Keys.ALT, "o")
    assert proof.values()[0] == read[2]
    proof.press(Keys.TAB, "x")
    assert proof.values()[0] == LINES[2] and proof.texts("#lines mark") == []
    proof.press(Keys.ESCAPE)
    assert proof.values()[0] == read[2] and len(proof.texts("#lines mark")) == 1
    proof.press(Keys.TAB, "x", Keys.ENTER, Keys.ENTER)
    proof.driver.refresh()
    assert proof.find("#done").text == "2 of 4 lines checked, 1 changed"

    proof.chord(Keys.CONTROL, Keys.SHIFT, "s")
    assert saved("type.txt").read_text().splitlines() == LINES
    proof.chord(Keys.CONTROL, "s")
    assert read[2] in [each.text for each in ElementTree.parse(saved("type.proofread.xml")).iter("read")]
    desk.ctl("import", "type", "type.proofread.xml")
    assert desk.ctl("submit", "type", "<i>page.png", "--format", "txt").stdout.splitlines() == LINES


def test_labels_and_what_is_typed_stay_text_in_the_proof(desk, proof):
    desk.ctl("relabel", "type", 0, MARKUP)
    desk.ctl("submit", "type", "boxed.png", "-o", "type.proof.html")
    proof.driver.refresh()
    assert proof.values()[0] == MARKUP + LINES[0][1:] and len(proof.texts("img")) == 1
    proof.retype("</text>&amp; ]]> ")
    proof.chord(Keys.ALT, "1")
    proof.chord(Keys.CONTROL, "s")
    texts = [each.text for each in ElementTree.parse(saved("type.proofread.xml")).iter("text")]
    assert texts == ["</text>&amp; ]]> ", "ï" + LINES[1]]
