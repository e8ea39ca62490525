"""Grey scans, layout from outside, text that stays as typed, and learning from Tesseract."""

import csv
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from lxml import etree, html
from PIL import Image, ImageFilter
from support.pages import edit_distance
from support.proofs import proof_lines, save_corrections
from support.typesetting import SERIF, Sheet


def scan(name, lines=7, first_word=0, transcribed=False):
    """Small brown type on paper that darkens to the right, as a JPEG."""
    sheet = Sheet(900, 100 + 36 * lines, 26, first_word=first_word)
    sheet.column(60, 70, 780, lines)
    ink = np.asarray(sheet.image.filter(ImageFilter.GaussianBlur(0.5)))[..., None] / 255
    paper = np.linspace(1, 0.7, 900)[:, None] * [235, 220, 185]
    Image.fromarray((paper * (0.25 + 0.75 * ink)).astype(np.uint8)).save(name, quality=80)
    if transcribed:
        Path(name).with_suffix(".gt.txt").write_text("\n".join(sheet.lines))
    return sheet.lines


@pytest.fixture
def lines(desk):
    """Those of page.jpg, whose type the library `new` has learnt."""
    scan("learn.jpg", transcribed=True)
    assert "warning" not in desk.ctl("import", "new", "learn.jpg").stderr
    return scan("page.jpg", 4, first_word=9)


def text_of(desk, *flags):
    return desk.ctl("submit", "new", "page.jpg", "--format", "txt", *flags).stdout.splitlines()


def texts_in_every_format(desk, *flags):
    names = "out.txt", "out.hocr", "out.alto.xml", "out.page.xml", "out.pdf", "out.box"
    desk.ctl("submit", "new", "page.jpg", *flags, *(word for name in names for word in ("-o", name)))
    return [
        Path("out.txt").read_text().split(),
        [each.text_content() for each in html.parse("out.hocr").getroot().find_class("ocrx_word")],
        etree.parse("out.alto.xml").xpath("//*[local-name()='String']/@CONTENT"),
        etree.parse("out.page.xml").xpath("//*[local-name()='Word']/*/*[local-name()='Unicode']/text()"),
        subprocess.check_output(["pdftotext", "-raw", "out.pdf", "-"], text=True).split(),
    ]


def test_a_small_brown_scan_is_read_with_no_warning(desk, lines):
    done = desk.ctl("submit", "new", "page.jpg", "--format", "txt")
    assert done.stdout.splitlines() == lines and "warning" not in done.stderr


def test_words_that_a_correction_adds_keep_their_order_in_the_pdf(desk, lines):
    desk.ctl("submit", "new", "page.jpg", "-o", "new.proof.html")
    typed = ["The " + lines[0], lines[1].replace(" ", " at all ", 1), lines[2] + " II", 3 * (lines[3] + " ")]
    save_corrections("new.proofread.xml", zip(proof_lines("new.proof.html"), typed, strict=True))
    desk.ctl("import", "new", "new.proofread.xml")
    assert texts_in_every_format(desk) == [" ".join(typed).split()] * 5
    assert subprocess.check_output(["pdftotext", "out.pdf", "-"], text=True).split() == " ".join(typed).split()


def test_checked_lines_come_out_as_typed_in_every_format_and_under_any_name(desk, lines):
    desk.ctl("submit", "new", "page.jpg", "-o", "new.proof.html")
    found = proof_lines("new.proof.html")
    typed = [lines[0] + "-", "not at all what iſ printed <here>", lines[2].replace(" ", " £", 1)]
    save_corrections("new.proofread.xml", zip(found, [*typed, ""], strict=True))
    desk.ctl("import", "new", "new.proofread.xml")
    assert texts_in_every_format(desk) == [" ".join(typed).split()] * 5
    desk.ctl("submit", "new", "page.jpg", "-o", "out.csv", "-o", "out.jsonl")
    table, objects = (Path(name).read_text().splitlines() for name in ("out.csv", "out.jsonl"))
    for rows in csv.DictReader(table), map(json.loads, objects):
        assert "".join(row["label"].removeprefix("'") for row in rows) == "".join(typed).replace(" ", "")
    Path("page.jpg").rename("moved.jpg")
    assert desk.ctl("submit", "new", "moved.jpg", "--format", "txt").stdout.splitlines() == typed

    text = Path("new.proofread.xml").read_text()
    Path("new.proofread.xml").write_text(re.sub(r'box="\d+', 'box="-1', text))
    assert "correction 1 has a damaged page or box" in desk.refusal("import", "new", "new.proofread.xml")


def test_a_flag_gives_a_page_the_text_of_its_transcription(desk, lines):
    typed = ["An added heading", lines[0].replace("e", "ë"), *lines[1:]]
    Path("page.gt.txt").write_text("\n".join(typed))
    assert text_of(desk) == lines
    assert texts_in_every_format(desk, "--use-transcriptions") == [" ".join(typed).split()] * 5


def page_xml(rows):
    """One marginal note, of those rows of the page , for an image twice as large."""

    def line(row, text):
        top, level, bottom = (2 * (70 + 36 * row + offset) for offset in (-26, 0, 9))
        return f"""<TextLine id="row{row}"><Coords points="100,{top} 1700,{top} 1700,{bottom} 100,{bottom}"/>
            <Baseline points="100,{level} 1700,{level}"/><TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine>"""

    return f"""<PcGts><Page imageWidth="1800" imageHeight="488"><TextRegion id="note" type="marginalia">
        <Coords points="90,60 1710,60 1710,480 90,480"/>
        {"".join(line(*each) for each in rows)}</TextRegion></Page></PcGts>"""


def test_a_given_layout_is_read_within_and_kept(desk, lines):
    assert "page.jpg: has no layout to use" in desk.refusal("submit", "new", "page.jpg", "--use-layout")
    Path("page.xml").write_text(page_xml([(0, ""), (2, "")]))
    assert text_of(desk, "--use-layout") == [lines[0], lines[2]]
    desk.ctl("submit", "new", "page.jpg", "--use-layout", "-o", "out.page.xml", "-o", "out.proof.html")
    (region,) = etree.parse("out.page.xml").iterfind(".//{*}TextRegion")
    assert (region.get("id"), region.get("type")) == ("note", "marginalia")
    assert [line.get("id") for line in region.iterfind("{*}TextLine")] == ["row0", "row2"]
    assert region.find("{*}TextLine/{*}Coords").get("points") == "50,44 850,44 850,79 50,79"
    assert [line.text for line in proof_lines("out.proof.html")] == [lines[0], lines[2]]


def test_a_given_layout_is_learnt_within(desk, lines):
    Path("page.xml").write_text(page_xml([(row, lines[row]) for row in (3, 1, 0, 2)]))
    assert "(100.0%)" in desk.ctl("import", "other", "page.jpg", "--use-layout").stderr


@pytest.mark.release_only
def test_tesseract_stands_in_for_a_transcription(desk):
    scan("1.jpg")
    scan("2.jpg", first_word=20)
    lines = scan("page.jpg", 4, first_word=9)
    assert "--tesseract" in desk.refusal("import", "new", "1.jpg")
    assert "Tesseract has no model nothing" in desk.refusal("import", "new", "1.jpg", "--tesseract", "nothing")
    assert "in 2 transcriptions" in desk.ctl("import", "new", "1.jpg", "2.jpg", "--tesseract", "eng").stderr
    assert edit_distance("\n".join(text_of(desk)), "\n".join(lines)) <= 1


def test_the_alphabet_holds_every_entry_under_its_label(desk):
    desk.ctl("import", "font", SERIF, "--characters", "ab<")
    page = html.fromstring(desk.ctl("describe", "font", "--alphabet").stdout)
    entries = json.loads(page.get_element_by_id("data").text)["entries"]
    assert [label for _, label, _ in entries] == desk.stored_labels([id for id, _, _ in entries], "font")
    assert {label for _, label, _ in entries} == set("ab<")


def test_a_grey_page_keeps_the_digest_that_the_first_release_gave_it(desk, write_page):
    write_page("a", "HOT LOT TOLL\nTOLL HOT LOT")
    page = np.asarray(Image.open("a.pgm"), int)
    rows, columns = np.indices(page.shape)
    soft = (page + np.roll(page, 1, 0) + np.roll(page, 1, 1)) // 3
    Image.fromarray((40 + soft * (200 - columns // 6) // 255 + rows * columns % 7).astype(np.uint8)).save("a.pgm")
    desk.ctl("import", "new", "a.pgm")
    assert list(desk.call("NOTES", "new")) == [b"reader/page/df4b5256b6515107"]
