"""PDFs as scanners, OCR programs and typesetters make them."""

import io
import os
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from support.daemon import BIN
from support.pages import LINES, encode, refusal, rows_of, run_encode
from support.pdfs import BITS, BOXES, GREY, HIGH, WHOLE, WIDE, WORDS, image_object, pdf_of, saved, stream

GLYPHS = len("".join(LINES).replace(" ", ""))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    yield
    assert os.listdir(tmp_path / "temporary") == []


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
        "a hair larger than the page": pdf_of(f"{WIDE + 0.01} 0 0 {HIGH + 0.01} 0 0 cm /Scan Do"),
        "inverted twice": pdf_of(
            WHOLE, image=image_object(ImageOps.invert(GREY), "/ColorSpace/DeviceGray/BitsPerComponent 8/Decode[1 0]")
        ),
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


def records(pdf):
    return [row["record"] for row in encode(saved(pdf))]


def test_a_scan_is_drawn_pixel_for_pixel_at_the_resolution_of_its_finest_part():
    coarse = "/ColorSpace/DeviceGray/BitsPerComponent 8/Mask 5 0 R"
    forms = {
        "with margins": pdf_of(WHOLE, page="/MediaBox[-20.3 -50.7 400 200]", image=image_object(BITS)),
        "as a mask": pdf_of(
            WHOLE, image=image_object(Image.new("L", (8, 3)), coarse), more=[image_object(BITS, "/ImageMask true")]
        ),
        "taken out whole": pdf_of(WHOLE, image=image_object(BITS)),
    }
    expected = [row["record"] for row in as_image(BITS)]
    assert [name for name, pdf in forms.items() if records(pdf) != expected] == []


def test_what_a_viewer_hides_is_not_read():
    top_half = f"0 {HIGH * 0.56} {WIDE} {HIGH}"
    bits = {"image": image_object(BITS)}
    cover = stream("/Subtype/Form/BBox[0 0 1 1]", b"1 g 0 0 1 1 re f")
    layers = {"root": "/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>", "resources": "/Properties<</Off 5 0 R>>"}
    forms = {
        "clipped": pdf_of(f"{top_half} re W n {WHOLE}", **bits),
        "painted over": pdf_of(f"{WHOLE} 1 g 0 0 {WIDE} {HIGH * 0.56} re f", **bits),
        "under an annotation": pdf_of(
            WHOLE,
            each_page=f"/Annots[<</Subtype/Stamp/Rect[0 0 {WIDE} {HIGH * 0.56}]/AP<</N 5 0 R>>>>]",
            more=[cover],
            **bits,
        ),
        "in a layer that is off": pdf_of(
            f"/OC/Off BDC {WHOLE} EMC {top_half} re W n {WHOLE}", more=[b"<</Type/OCG/Name(a)>>"], **layers, **bits
        ),
    }
    found = {name: len(records(pdf)) for name, pdf in forms.items()}
    assert found == dict.fromkeys(forms, len("".join(LINES[:2]).replace(" ", "")))


def jpeg_page(change):
    jpeg = io.BytesIO()
    GREY.save(jpeg, "JPEG")
    keys = f"/Subtype/Image/Width {GREY.width}/Height {GREY.height}/ColorSpace/DeviceGray/BitsPerComponent 8"
    data = change(jpeg.getvalue())
    pdfs = (pdf_of(WHOLE, image=stream(f"{keys}/Filter/DCTDecode{more}", data)) for more in ("", "/Decode[0 1]"))
    return *map(saved, pdfs, ("plain.pdf", "drawn.pdf")), saved(data, "a.jpg")


def test_a_jpeg_is_refused_only_if_it_has_lost_pixels():
    def with_spare_bytes(jpeg):
        return jpeg.replace(b"\xff\xda", b"\0\0\xff\xda", 1)

    expected = as_image(GREY, "a.jpg")
    for harmless in with_spare_bytes, lambda jpeg: jpeg.replace(b"\x00\x3f\x00", b"\0\0\0", 1), lambda jpeg: jpeg[:-2]:
        for name in jpeg_page(harmless):
            assert encode(name) == expected and "warning" not in run_encode(name).stderr
    for name in jpeg_page(lambda jpeg: with_spare_bytes(jpeg)[: len(jpeg) // 2]):
        assert "damaged" in refusal(name)


def test_a_temporary_folder_that_cannot_be_used_does_no_harm(monkeypatch):
    monkeypatch.setenv("TMPDIR", "/dev/null")
    assert encode(saved(pdf_of(WHOLE, image=image_object(BITS)))) == as_image(BITS)


@pytest.mark.release_only
def test_content_and_pages_past_the_limits_are_refused_under_a_cap():
    def deflated(unit, count):
        return stream("/Filter/FlateDecode", zlib.compress(unit * count))

    doubling = [b"<</Type/Pages/Kids[%d 0 R %d 0 R]>>" % (at, at) for at in range(6, 46)]
    appearance = deflated(b"q ", 1 << 21).replace(b"<<", b"<</Subtype/Form/BBox[0 0 1 1]", 1)
    forms = {
        "10000 saved graphics states": pdf_of(deflated(b"q ", 1 << 20)),
        "content is past the limit of 64 MiB": pdf_of(deflated(b" ", 65 << 20)),
        "past the limit of 64 MiB": pdf_of("/Form Do " * 100, form=" " * (1 << 20)),
        "100000 pages": pdf_of("", more=doubling).replace(b"/Kids[45 0 R]", b"/Kids[ 5 0 R]"),
        "did not finish the page, within its limits": pdf_of(
            "", each_page="/Annots[<</Subtype/Stamp/Rect[0 0 9 9]/AP<</N 5 0 R>>>>]", more=[appearance]
        ),
    }
    for cause, pdf in forms.items():
        command = ["prlimit", f"--as={2 << 30}", "--cpu=30", BIN / "glyphctl", "encode", "--threads=1", saved(pdf)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1 and cause in done.stderr, done.stderr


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
