"""Tesseract .box files as people save them."""

import pytest
from PIL import Image
from support.pages import draw_page, encode, refusal, rows_of, run_encode

PAGE, BOXES = draw_page()
CLEAN = "\n".join(BOXES) + "\n"


@pytest.fixture
def page(tmp_path):
    PAGE.save(tmp_path / "page.png")
    return tmp_path / "page.png"


def with_boxes(page, text, suffix=".box"):
    page.with_suffix(suffix).write_bytes(text if isinstance(text, bytes) else text.encode())
    return page


def test_every_way_of_saving_gives_the_same(page):
    clean = encode(with_boxes(page, CLEAN))
    assert [" ".join(row[key] for key in ("left", "bottom", "right", "top")) for row in clean] == [
        box[2:] for box in BOXES
    ]
    for text in [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  ").replace("\n", " \n"),
        "\n" + CLEAN.replace("\n", "\n\n \t\n"),
        CLEAN.replace("\n", " 0\n"),
        CLEAN.rstrip(),
        CLEAN + "\t 10 10 20 20 0\n",
    ]:
        assert encode(with_boxes(page, text)) == clean, repr(text[:40])
    page.with_suffix(".box").unlink()
    assert encode(with_boxes(page, CLEAN, ".BOX")) == clean


@pytest.mark.parametrize("page_field", ["", " 0"])
def test_labels_may_be_long_numeric_or_blank_and_a_space_is_no_glyph(page, page_field):
    labels = ["ffi", "ċ", "7", "12", "#", " ", ""]
    text = "".join(f"{label} {box[2:]}{page_field}\n" for label, box in zip(labels, BOXES, strict=False))
    assert [row["label"] for row in encode(with_boxes(page, text))] == [*labels[:5], ""]


def test_glyphs_come_in_the_order_of_their_boxes(page):
    forwards = [row["record"][:72] for row in encode(with_boxes(page, CLEAN))]
    assert [row["record"][:72] for row in encode(with_boxes(page, "\n".join(BOXES[::-1])))] == forwards[::-1]


def test_the_sixth_field_chooses_the_page(tmp_path):
    PAGE.save(tmp_path / "book.tif", save_all=True, append_images=[PAGE, PAGE])
    done = run_encode(with_boxes(tmp_path / "book.tif", f"{BOXES[0]} 0\n{BOXES[1]} 2\n"))
    assert [(row["page"], row["label"]) for row in rows_of(done)] == [("0", "A"), ("2", "w")]
    assert "page 2 of 3: its .box file has no box" in done.stderr


def test_labelled_boxes_without_ink_get_a_warning(page):
    assert (
        "no ink in 1 of its 2 boxes, the first on line 2" in run_encode(with_boxes(page, " 1 2 3 4\na 1 2 3 4")).stderr
    )


def test_an_oversize_box_is_counted(tmp_path):
    Image.new("1", (2200, 50), 1).save(tmp_path / "wide.png")
    done = run_encode(with_boxes(tmp_path / "wide.png", "a 0 0 2100 9\nb 5 5 5 5\n"))
    assert [row["label"] for row in rows_of(done)] == ["b"]
    assert "1 oversize" in done.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"a 1 2 3", "label left bottom right top"),
        (b"a,1,2,3,4", "label left bottom right top"),
        (b"a 1 2 3.5 4", '"3.5" is not a whole number'),
        (b"a 1 2 99999999999 4", "not a whole number"),
        (b"a 9 2 3 4", "inside out"),
        (b"a 1 2 3 4 1", "for page 1"),
        (b"a 5000 2 5010 40", "off the page"),
        (b"\xe9 1 2 3 4", "UTF-8"),
        ("a 1 2 3 4".encode("utf-16-le"), "UTF-8"),
        (b"x" * 256 + b" 1 2 3 4", "255 bytes"),
        (b"WordStr 1 2 3 4 0 #some text", "WordStr"),
    ],
)
def test_a_fault_is_named_with_its_line(page, line, cause):
    told = refusal(with_boxes(page, b"a 1 2 3 4\n" + line))
    assert "line 2" in told and cause in told
