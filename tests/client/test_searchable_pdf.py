"""A PDF comes out as the same PDF, with text added."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import ExifTags, Image, ImageCms
from support.pages import LINES
from support.pdfs import BITS, BOXES, GREY, HIGH, PAGE, WHOLE, WIDE, WORDS, image_object, pdf_of, saved, stream

FOOTER = WORDS.replace("20 40", "20 6")
TEXT = " ".join(LINES).split()


@pytest.fixture
def submit(desk):
    PAGE.save("boxed.png")
    Path("boxed.box").write_text("\n".join(BOXES))
    desk.ctl("import", "type", "boxed.png")
    return lambda *inputs, **options: desk.ctl("submit", "type", *inputs, "-o", "out.pdf", **options)


def words(name="out.pdf"):
    return [page.get_textpage().get_text_range().split() for page in pypdfium2.PdfDocument(name)]


def looks(name):
    return [page.render(scale=2).to_numpy().tobytes() for page in pypdfium2.PdfDocument(name)]


def summary(name, key):
    return json.loads(subprocess.check_output(["qpdf", "--json", f"--json-key={key}", name]))[key]


def book(title):
    """Two pages. The first has a link to the second, a note, and a black box in a layer that is off."""
    return pdf_of(
        f"{WHOLE} /OC/Off BDC 0 0 {WIDE} {HIGH} re f EMC",
        WORDS,
        image=image_object(BITS),
        root="/Outlines 5 0 R/PageLabels<</Nums[0<</S/r>>]>>/OCProperties<</OCGs[7 0 R]/D<</OFF[7 0 R]>>>>",
        resources="/Properties<</Off 7 0 R>>",
        each_page="/Annots[<</Subtype/Link/Rect[0 0 5 5]/Border[0 0 0]/Dest[10 0 R/Fit]>>]",
        more=[
            b"<</First 6 0 R/Last 6 0 R/Count 1>>",
            b"<</Title(%b)/Parent 5 0 R/Dest[10 0 R/Fit]>>" % title,
            b"<</Type/OCG/Name(a)>>",
        ],
    )


def test_a_pdf_keeps_its_look_its_structure_and_its_bytes(submit):
    submit(saved(book(b"One")))
    subprocess.run(["qpdf", "--check", "out.pdf"], check=True, capture_output=True)
    assert words() == [TEXT, ["some", "rows"]] and looks("out.pdf") == looks("a.pdf")
    assert summary("out.pdf", "pagelabels") == summary("a.pdf", "pagelabels")
    written = Path("out.pdf").read_bytes()
    assert image_object(BITS).partition(b"stream\n")[2][:-10] in written and written.count(b"/Link") == 2
    assert len(written) < Path("a.pdf").stat().st_size + 4000


def test_several_pdfs_keep_their_bookmarks_and_layers_in_one_file_or_in_one_each(submit, desk):
    submit(saved(book(b"One")), "boxed.png", saved(book(b"Two"), "b.pdf"))
    assert [(each["title"], each["destpageposfrom1"]) for each in summary("out.pdf", "outlines")] == [
        ("One", 2),
        ("Two", 5),
    ]
    assert looks("out.pdf")[3:] == looks("b.pdf") and words()[2:4] == [TEXT, TEXT]
    desk.ctl("submit", "type", "a.pdf", "b.pdf", "--format", "pdf", "-o", "each/")
    assert {path.name: words(path) for path in Path("each").iterdir()} == dict.fromkeys(["a.pdf", "b.pdf"], words()[:2])


def test_joined_pdfs_keep_their_attachments_and_where_their_named_links_lead(submit):
    def named(text):
        links = "/Dest(end)", "/Dest/old", "/A<</S/GoTo/D(end)>>", "/Dest(lost)"
        return pdf_of(
            WHOLE,
            root="/Dests<</old[6 0 R/Fit]>>/Names<</Dests<</Names[(end)<</D[6 0 R/Fit]>>]>>"
            "/EmbeddedFiles<</Names[(note)<</Type/Filespec/F(note)/EF<</F 5 0 R>>>>]>>>>",
            each_page=f"/Annots[{''.join(f'<</Subtype/Link/Rect[0 0 5 5]/Border[0 0 0]{to}>>' for to in links)}]",
            more=[stream("", text)],
        )

    submit(saved(named(b"one")), saved(named(b"two"), "b.pdf"))
    with pikepdf.open("out.pdf") as joined:
        assert [file.get_file().read_bytes() for file in joined.attachments.values()] == [b"one", b"two"]
        *links, lost = joined.pages[1].Annots
        assert [link.get("/A", {"/D": link.get("/Dest")})["/D"][0].objgen for link in links] == [
            joined.pages[1].objgen
        ] * 3
        assert "/Dest" not in lost


def test_a_line_under_a_black_box_stays_hidden(submit):
    box = stream("/Subtype/Form/BBox[0 0 1 1]", b"0 0 1 1 re f")
    submit(
        saved(
            pdf_of(WHOLE, each_page=f"/Annots[<</Subtype/Square/Rect[9 56 {WIDE - 9} 70]/AP<</N 5 0 R>>>>]", more=[box])
        )
    )
    assert words() == [" ".join(LINES[:1] + LINES[2:]).split()] and looks("out.pdf") == looks("a.pdf")


def test_hidden_text_is_replaced_and_visible_text_is_kept_once(submit):
    contents = [
        f"{WHOLE} q 3 Tr {WORDS} Q {FOOTER}",
        WORDS + WHOLE + FOOTER,
        f"{WHOLE} q /Clear gs {WORDS} Q {FOOTER}",
        f"{WHOLE} /Form Do {FOOTER}",
        f"{WHOLE} {FOOTER} q 9 0 0 9 0 0 cm",
        f"{WHOLE} q 7 Tr {WORDS} {WORDS} Q {FOOTER}",
        f"{WHOLE} BT /Font 12 Tf 17 TL 3 Tr 20 57 Td (old) Tj (old) ' 0 1 (old) \" 0 Tr (some rows) ' ET",
    ]
    old = "BT 3 Tr /Font 0.1 Tf (old) Tj ET"
    submit(saved(pdf_of(*contents, "/Form Do", form=old, resources="/ExtGState<</Clear<</ca 0>>>>")))
    Path("out.pdf").rename("once.pdf")
    submit("once.pdf")
    for name in "once.pdf", "out.pdf":
        assert words(name) == [[*TEXT, "some", "rows"]] * len(contents) + [[]]
        assert looks(name) == looks("a.pdf")


def test_a_page_that_is_all_blacked_out_loses_its_hidden_text(submit):
    submit(saved(pdf_of(f"{WHOLE} 3 Tr /Span<</ActualText(some rows)>>BDC {WORDS} EMC 0 0 {WIDE} {HIGH} re f")))
    assert b"some rows" not in subprocess.check_output(["qpdf", "--qdf", "out.pdf", "-"])
    assert words("a.pdf") == [["some", "rows"]] and words() == [[]] and looks("out.pdf") == looks("a.pdf")


def test_no_text_is_taken_out_that_would_change_how_the_page_looks(submit):
    submit(saved(pdf_of(f"{WHOLE} q 7 Tr {FOOTER} 0 0 {WIDE} {HIGH} re f Q")))
    assert words() == [[*TEXT, "some", "rows"]] and looks("out.pdf") == looks("a.pdf")
    refused = submit(saved(pdf_of(f"{WHOLE} BT /Font 9 Tf 3 Tr (old) Tj 0 Tr (stamp) Tj ET")), check=False)
    assert refused.returncode == 1 and "hidden text runs on into visible text" in refused.stderr


@pytest.mark.parametrize(("rotate", "stored"), [(90, 90), (0, 90), (180, 270)])
def test_the_text_lies_on_its_words_however_the_page_is_turned_and_cropped(submit, rotate, stored):
    page = f"/MediaBox[0 0 500 500]/CropBox[30 40 {30 + HIGH} {40 + WIDE}]/Rotate {rotate}"
    image = image_object(GREY.rotate(stored, expand=True))
    submit(saved(pdf_of(f"{HIGH} 0 0 {WIDE} 30 40 cm /Scan Do", page=page, image=image)))
    assert looks("out.pdf") == looks("a.pdf")
    text = pypdfium2.PdfDocument("out.pdf")[0].get_textpage()
    left, bottom, right, top = text.get_charbox(text.search("wise").get_next()[0])
    w_left, w_bottom, w_right, w_top = map(int, BOXES[1].split()[1:])
    along, up = (w_left + w_right) * 36 / 250, (w_bottom + w_top) * 36 / 250
    expected = (30 + HIGH - up, 40 + along) if stored == 90 else (30 + up, 40 + WIDE - along)
    assert np.allclose([(left + right) / 2, (bottom + top) / 2], expected, atol=3)


@pytest.mark.parametrize("name", ["in.pdf", "in.tif"])
def test_pages_that_are_left_out_or_damaged_shift_no_other(submit, name):
    BITS.save(name, save_all=True, append_images=[BITS] * 2, compression="group4", dpi=(250, 250))
    submit(name, "--pages", "2")
    assert words() == [[], TEXT, []] and len(set(looks("out.pdf"))) == 1
    damaged = bytearray(Path(name).read_bytes())
    damaged[900:906] = b"\xff\xd9\x00\x80\x00\x80"
    assert submit(saved(damaged, name), check=False).returncode == 1
    assert words() == [[], TEXT, TEXT]


def test_an_image_keeps_its_jpeg_2000_bytes_and_its_colour_profile(submit):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    GREY.save("a.jp2")
    GREY.convert("RGB").save("b.j2k")
    for name in "c.jpg", "d.png":
        GREY.convert("RGB").save(name, icc_profile=profile)
    submit("a.jp2", "b.j2k", "c.jpg", "d.png")
    assert all(Path(name).read_bytes() in Path("out.pdf").read_bytes() for name in ("a.jp2", "b.j2k", "c.jpg"))
    listed = subprocess.check_output(["pdfimages", "-list", "out.pdf"], text=True).splitlines()[2:]
    assert [row.split()[5] for row in listed] == ["gray", "rgb", "icc", "icc"]
    assert all(np.ptp(np.frombuffer(look, np.uint8)) > 150 for look in looks("out.pdf"))


def test_a_resolution_counts_only_with_a_unit(submit):
    def jpeg(unit):
        file = io.BytesIO()
        GREY.save(file, "JPEG", dpi=(150, 150))
        return saved(file.getvalue()[:13] + bytes([unit]) + file.getvalue()[14:], f"{unit}.jpg")

    for unit in 1, 2:
        GREY.save(f"{unit}.tif", resolution=150, resolution_unit=unit)
        exif = Image.Exif()
        exif.update(
            {ExifTags.Base.XResolution: 150, ExifTags.Base.YResolution: 150, ExifTags.Base.ResolutionUnit: unit}
        )
        GREY.save(f"exif{unit}.jpg", exif=exif)
    for name in "a.png", "a.bmp":
        GREY.save(name, dpi=(150, 150))
    submit(jpeg(0), "1.tif", "exif1.jpg", jpeg(1), "2.tif", "exif2.jpg", "a.png", "a.bmp")
    found = [round(72 * GREY.width / page.get_width()) for page in pypdfium2.PdfDocument("out.pdf")]
    assert found == 3 * [300] + 5 * [150]
