"""PDFs as scanners, OCR programs and typesetters make them."""

import io
import os
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support.daemon import BIN
from support.pages import LINES, draw_page, encode, refusal, rows_of, run_encode

PAGE, BOXES = draw_page()
BITS, GREY = PAGE.convert("1"), PAGE.filter(ImageFilter.GaussianBlur(1))
GLYPHS = len("".join(LINES).replace(" ", ""))
WIDE, HIGH = (side * 72 / 250 for side in PAGE.size)
WHOLE = f"q {WIDE} 0 0 {HIGH} 0 0 cm /Scan Do Q "
WORDS = "BT /Font 12 Tf 1 Tc 20 40 Td (some rows) Tj ET "


def stream(keys, data):
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (keys.encode(), len(data), data)


def image_object(image, keys=None):
    keys = keys or f"/ColorSpace/DeviceGray/BitsPerComponent {1 if image.mode == '1' else 8}"
    size = f"/Subtype/Image/Width {image.width}/Height {image.height}/Filter/FlateDecode"
    return stream(size + keys, zlib.compress(image.tobytes()))


def pdf_of(*contents, image=None, page=f"/MediaBox[0 0 {WIDE} {HIGH}]"):
    """A page for each content. They inherit the image /Scan, the form /Form that shows it, and /Font."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(contents)))
    resources = "/XObject<</Scan 3 0 R/Form 4 0 R>>/Font<</Font<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]/Resources<<{resources}>>{page}>>".encode(),
        image or image_object(GREY),
        stream(f"/Subtype/Form/BBox[0 0 1 1]/Matrix[{WIDE} 0 0 {HIGH} 0 0]", b"/Scan Do"),
    ]
    for content in contents:
        objects += [b"<</Type/Page/Parent 2 0 R/Contents %d 0 R>>" % (len(objects) + 2), stream("", content.encode())]
    body, table = b"%PDF-1.5\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, each in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, each)
    return body + table + b"trailer<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(body))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    yield
    assert os.listdir(tmp_path / "temporary") == []


def saved(content, name="a.pdf"):
    with open(name, "wb") as file:
        file.write(content)
    return name


def as_image(image, name="a.png"):
    image.save(name)
    return encode(name)


def test_a_scan_gives_the_records_of_its_image():
    for image, name in (BITS, "a.tif"), (GREY, "a.jpg"), (GREY.convert("RGB"), "a.jpg"), (GREY.convert("LA"), "a.jp2"):
        image.save("a.pdf", resolution=217)
        assert encode("a.pdf") == as_image(image, name), name
    assert encode(saved(pdf_of(WHOLE, image=image_object(BITS, "/ImageMask true")))) == as_image(BITS)


def test_a_scan_is_taken_however_the_page_holds_it():
    sideways = {"image": image_object(GREY.transpose(Image.Transpose.ROTATE_90))}
    forms = {
        "within a form": pdf_of("/Form Do"),
        "under invisible text": pdf_of(WHOLE + "3 Tr " + WORDS),
        "over text": pdf_of(WORDS + WHOLE),
        "with margins": pdf_of(WHOLE, page="/MediaBox[-200 -200 600 800]"),
        "on a turned page": pdf_of(
            f"{HIGH} 0 0 {WIDE} 0 0 cm /Scan Do", page=f"/MediaBox[0 0 {HIGH} {WIDE}]/Rotate -270", **sideways
        ),
        "turned on the page": pdf_of(f"0 -{HIGH} {WIDE} 0 0 {HIGH} cm /Scan Do", **sideways),
        "flipped": pdf_of(
            f"{WIDE} 0 0 -{HIGH} 0 {HIGH} cm /Scan Do",
            image=image_object(GREY.transpose(Image.Transpose.FLIP_TOP_BOTTOM)),
        ),
        "after a mail header": b"From: scanner\n\n" + pdf_of(WHOLE),
    }
    expected = as_image(GREY)
    assert [name for name, pdf in forms.items() if encode(saved(pdf)) != expected] == []


def test_other_pages_are_rendered():
    rows = encode(saved(pdf_of(WORDS, "", WHOLE + WORDS.replace("20 40", "20 6"))))
    assert [row["page"] for row in rows] == ["0"] * 8 + ["2"] * (GLYPHS + 8)
    assert int(rows[0]["left"]) == pytest.approx(20 * 300 / 72, abs=4)
    top_half = encode(saved(pdf_of(WHOLE, page=f"/MediaBox[0 0 {WIDE} {HIGH}]/CropBox[0 {HIGH * 0.56} {WIDE} {HIGH}]")))
    assert len(top_half) == len("".join(LINES[:2]).replace(" ", ""))


@pytest.mark.parametrize("name", ["book.pdf", "book.tif"])
def test_page_ranges_count_from_one_and_keep_their_boxes(name):
    BITS.save(name, save_all=True, append_images=[BITS] * 5)
    saved("".join(f"p{page} {BOXES[0][2:]} {page}\n" for page in range(6)).encode(), "book.box")
    rows = encode(name, "--pages", "5-, 1,3–3,5")
    assert [(row["page"], row["label"]) for row in rows] == [(f"{page}", f"p{page}") for page in (0, 2, 4, 5)]
    assert len(encode(name, "--pages=-2", "--glyphs")) == 2
    assert "page 7, but the last is 6" in refusal(name, "--pages", "2,7-9")
    for wrong in "0", "3-2", "a", "1 2", ",", "1-99999999999":
        done = run_encode(name, "--pages", wrong)
        assert done.returncode == 2 and "--pages" in done.stderr, wrong


def test_a_name_is_never_an_option_or_a_command():
    for name in "-v", "a; touch b $(touch c).pdf", "@list", "fd:0":
        assert len(encode("--", saved(pdf_of(WHOLE, WORDS), name))) == GLYPHS + 8
    assert not os.path.exists("b") and not os.path.exists("c")


def test_a_password_is_asked_for_only_where_one_is_needed():
    saved(pdf_of(WHOLE))
    subprocess.run(["qpdf", "--encrypt", "secret", "owner", "256", "--", "a.pdf", "locked.pdf"], check=True)
    subprocess.run(["qpdf", "--encrypt", "", "owner", "256", "--", "a.pdf", "open.pdf"], check=True)
    assert "locked.pdf: the PDF is encrypted" in refusal("locked.pdf")
    assert encode("open.pdf") == encode("a.pdf")


def test_damage_is_named():
    whole = pdf_of(WHOLE, WHOLE)
    for cut in 20, 400, len(whole) // 2, len(whole) - 40:
        assert "damaged" in refusal(saved(whole[:cut])), cut
    mended = run_encode(saved(whole.replace(b"startxref\n", b"startxref\n1")))
    assert len(rows_of(mended)) == 2 * GLYPHS and "damaged" in mended.stderr

    for image in BITS, GREY:
        book = io.BytesIO()
        image.save(book, "PDF", save_all=True, append_images=[image])
        pdf = bytearray(book.getvalue())
        start = pdf.rindex(b"/Image\n") + 1200
        pdf[start : start + 6] = b"\xff\xd9\x00\x80\x00\x80"
        done = run_encode(saved(pdf))
        assert (done.returncode, {row["page"] for row in rows_of(done)}) == (1, {"0"})
        assert "a.pdf: page 2 of 2: " in done.stderr and "damaged" in done.stderr

    short = stream(
        f"/Subtype/Image/Width {GREY.width}/Height {GREY.height}/ColorSpace/DeviceGray/BitsPerComponent 8"
        "/Filter/FlateDecode",
        zlib.compress(np.asarray(GREY).tobytes())[:9000],
    )
    assert "damaged" in refusal(saved(pdf_of(WHOLE, image=short)))


def test_a_page_past_the_limit_is_refused_before_it_is_drawn():
    assert "--max-pixels" in refusal(saved(pdf_of(WORDS, page="/MediaBox[0 0 14400 14400]")))
    assert "960 x 344 pixels" in refusal(saved(pdf_of(WHOLE)), "--max-pixels", 1000)


def test_without_poppler_the_package_is_named():
    command = [BIN / "glyphctl", "encode", saved(pdf_of(WORDS))]
    done = subprocess.run(command, env=os.environ | {"PATH": "temporary"}, capture_output=True, text=True)
    assert done.returncode == 1 and "poppler-utils" in done.stderr
