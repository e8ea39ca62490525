"""One page, stored in every way, and the images that are refused."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps, TiffImagePlugin
from support.images import bmp_of, png_of, pnm_of, tiff_of
from support.pages import LINES, draw_page, encode, refusal, rows_of, run_encode

PAGE, _ = draw_page()
BITS = PAGE.convert("1")
GREY = PAGE.filter(ImageFilter.GaussianBlur(1))
GLYPHS = len("".join(LINES).replace(" ", ""))


def shaded(image, ink, paper):
    return Image.composite(Image.new("RGBA", image.size, paper), Image.new("RGBA", image.size, ink), image)


def palette(*colours):
    image = Image.fromarray(np.asarray(PAGE) // 255, "P")
    image.putpalette(colours)
    return image


def sixteen_bits(image, factor):
    return Image.fromarray(np.asarray(image).astype(np.uint16) * factor)


def turned(image, orientation, turn, **options):
    return image.transpose(turn), {"tiffinfo": {274: orientation}, **options}


def exif_turned(image, **options):
    exif = Image.Exif()
    exif[274] = 6
    return image.transpose(TURN.ROTATE_90), {"exif": exif, **options}


def save(path, form):
    if isinstance(form, bytes):
        path.write_bytes(form)
    else:
        form[0].save(path, **form[1])


INK, SHADES = np.asarray(PAGE) == 0, np.asarray(GREY).astype(np.uint32)
COLOURS, CLEAR = np.dstack([SHADES] * 3), np.dstack([0 * SHADES, 255 - SHADES])
G4 = {"compression": "group4"}
TURN = Image.Transpose
BLACK_AND_WHITE = {
    "g4.tif": (BITS, G4),
    "white-is-zero.tif": (BITS, G4 | {"tiffinfo": {262: 0}}),
    "fill-order.tif": (BITS, G4 | {"tiffinfo": {266: 2}}),
    "mirrored.tif": turned(BITS, 2, TURN.FLIP_LEFT_RIGHT, **G4),
    "upside-down.tif": turned(BITS, 3, TURN.ROTATE_180, **G4),
    "transposed.tif": turned(BITS, 5, TURN.TRANSPOSE, **G4),
    "left.tif": turned(BITS, 6, TURN.ROTATE_90, **G4),
    "right.tif": turned(PAGE, 8, TURN.ROTATE_270),
    "colour-left.tif": turned(PAGE.convert("RGB"), 6, TURN.ROTATE_90),
    "colour-right.tif": turned(PAGE.convert("RGB"), 8, TURN.ROTATE_270),
    "big.tif": (PAGE, {"big_tiff": True}),
    "cmyk.tif": (PAGE.convert("CMYK"), {"compression": "tiff_lzw"}),
    "CAPITALS.TIF": (BITS, {}),
    "light-on-dark.tif": (ImageOps.invert(PAGE).convert("1"), G4),
    "1-bit.png": (BITS, {}),
    "8-bit.png": (PAGE, {}),
    "16-bit.png": (sixteen_bits(PAGE, 257), {}),
    "palette-1.png": (palette(0, 0, 90, 255, 240, 200), {"bits": 1}),
    "palette-2.png": (palette(0, 0, 0, 255, 255, 255), {"bits": 2}),
    "palette-4.png": (palette(255, 255, 0, 0, 0, 80), {"bits": 4}),
    "clear-palette.png": (palette(0, 0, 0, 0, 0, 0), {"bits": 1, "transparency": 1}),
    "clear-grey.png": (PAGE, {"transparency": 255}),
    "clear-paper.png": (shaded(PAGE, (0, 0, 0, 255), (0, 0, 0, 0)), {}),
    "white-on-clear.png": (shaded(PAGE, "white", (255, 255, 255, 0)), {}),
    "grey-alpha.png": (shaded(PAGE, (0, 0, 0, 255), (0, 0, 0, 0)).convert("LA"), {}),
    "page.pbm": (BITS, {}),
    "page.pgm": (PAGE, {}),
    "page.ppm": (PAGE.convert("RGB"), {}),
    "page.bmp": (BITS, {}),
    "page.webp": (PAGE, {"lossless": True}),
    "page.gif": (PAGE, {}),
    "clear.gif": (palette(0, 0, 0, 0, 0, 0), {"transparency": 1}),
    "left.png": exif_turned(BITS),
    "left.webp": exif_turned(PAGE, lossless=True),
    "tiled.tif": tiff_of(INK, 1, photometric=0, tile=64),
    "2-bit.tif": tiff_of(~INK * 3, 2),
    "4-bit-colour.tif": tiff_of(np.dstack([~INK * 15] * 3), 4),
    "plain.pbm": b"P1\n# no spaces\n%d %d\n" % PAGE.size + (INK + np.uint8(48)).tobytes(),
    "remarks.pbm": b"P4\n%d # wide\n%d\n" % PAGE.size + np.packbits(INK, axis=1).tobytes(),
    "up-to-1.pgm": pnm_of(~INK, 1),
    "os2.bmp": bmp_of(np.asarray(PAGE), "os2"),
    "16-bit.bmp": bmp_of(np.asarray(PAGE), "565"),
    "a[page=1].png": (PAGE, {}),
    "misnamed.jpg": (BITS, {"format": "PNG"}),
}
SHADED = {
    "grey.tif": (GREY, {}),
    "12-bit.tif": (sixteen_bits(GREY, 16), {}),
    "16-bit.png": (sixteen_bits(GREY, 257), {}),
    "16-bit.pgm": (sixteen_bits(GREY, 257), {}),
    "colour.png": (GREY.convert("RGB"), {}),
    "palette.png": (GREY.convert("P"), {}),
    "alpha.png": (shaded(GREY, (0, 0, 0, 255), (0, 0, 0, 0)), {}),
    "light-on-dark.png": (ImageOps.invert(GREY), {}),
    "12-of-16-bits.png": (sixteen_bits(GREY, 16), {}),
    "8-of-16-bits.png": png_of(COLOURS, 16),
    "16-bit-alpha.png": png_of(CLEAR * 257, 16),
    "12-of-16-bits.pgm": pnm_of(SHADES * 16, 65535),
    "10-bit.pgm": pnm_of(SHADES * 4, 1023),
    "16-bit.ppm": pnm_of(COLOURS * 256, 65535),
    "plain.pgm": pnm_of(SHADES, 255, plain=True),
    "packed-12-bit.tif": tiff_of(SHADES * 16, 12),
    "white-is-zero.tif": tiff_of((255 - SHADES) * 257, 16, photometric=0),
    "32-bit.tif": tiff_of(SHADES * 0x01010101, 32),
    "float.tif": (Image.fromarray(SHADES.astype(np.float32) / 255), {}),
    "double.tif": tiff_of(SHADES.astype(np.float64).view(np.uint64), 64, tags={339: 3}),
    "ycbcr-right.tif": turned(GREY.convert("YCbCr"), 8, TURN.ROTATE_270),
    "tiled.tif": tiff_of(SHADES, 8, tile=128),
    "tiled-left.tif": tiff_of(np.rot90(SHADES), 8, tile=128, tags={274: 6}),
    "planes.tif": tiff_of(COLOURS, 8, planes=True),
    "tiled-planes-left.tif": tiff_of(np.rot90(COLOURS), 8, tile=64, planes=True, tags={274: 6}),
    "16-bit-alpha.tif": tiff_of(CLEAR * 257, 16, tags={338: 2}),
    "padded.tif": tiff_of(np.dstack([COLOURS, 0 * SHADES]), 8, tags={338: 0}),
    "page.jp2": (GREY, {}),
    "bare.j2k": (GREY.convert("RGB"), {"tile_size": (256, 256)}),
    "16-bit.jp2": (sixteen_bits(GREY, 257), {}),
    "alpha.jp2": (shaded(GREY, (0, 0, 0, 255), (0, 0, 0, 0)).convert("LA"), {}),
    "alpha.webp": (shaded(GREY, (0, 0, 0, 255), (0, 0, 0, 0)), {"lossless": True}),
    "page.gif": (GREY, {}),
    "top-down.bmp": bmp_of(np.asarray(GREY), "top-down"),
    "run-lengths.bmp": bmp_of(np.asarray(GREY), "rle"),
}


@pytest.mark.parametrize("forms", [BLACK_AND_WHITE, SHADED], ids=["black and white", "grey"])
def test_every_lossless_encoding_gives_the_same_records(forms, tmp_path):
    for name, form in forms.items():
        save(tmp_path / name, form)
    done = run_encode(*(tmp_path / name for name in forms))
    assert done.returncode == 0, done.stderr
    found = {name: [] for name in forms}
    for row in rows_of(done):
        found[row.pop("source").rsplit("/", 1)[1]].append(row)
    first = next(iter(found.values()))
    assert len(first) == GLYPHS
    assert [name for name, rows in found.items() if rows != first] == []


def test_a_dim_noisy_unevenly_lit_photograph_is_binarised(tmp_path):
    light = np.linspace(0.45, 0.95, GREY.width)
    noise = np.random.default_rng(0).normal(0, 4, (GREY.height, GREY.width))
    Image.fromarray(((np.asarray(GREY) * 0.75 + 60) * light + noise).clip(0, 255).astype(np.uint8)).save(
        tmp_path / "a.jpg"
    )
    assert len(encode(tmp_path / "a.jpg")) == GLYPHS


def test_a_jpeg_is_turned_as_its_exif_tag_says(tmp_path):
    turns = [TURN.FLIP_LEFT_RIGHT, TURN.ROTATE_180, TURN.FLIP_TOP_BOTTOM, TURN.TRANSPOSE]
    turns += [TURN.ROTATE_90, TURN.TRANSVERSE, TURN.ROTATE_270]
    PAGE.save(tmp_path / "a.png")
    for orientation, turn in enumerate(turns, 2):
        exif = Image.Exif()
        exif[274] = orientation
        PAGE.transpose(turn).save(tmp_path / "a.jpg", quality=100, exif=exif)
        assert encode(tmp_path / "a.jpg") == encode(tmp_path / "a.png"), orientation


@pytest.mark.parametrize(
    ("mode", "options"), [("RGB", {"subsampling": 2}), ("RGB", {"progressive": True}), ("L", {}), ("CMYK", {})]
)
def test_a_jpeg_gives_the_records_of_its_pixels(tmp_path, mode, options):
    shaded(GREY, (90, 30, 20), (240, 220, 170)).convert(mode).save(tmp_path / "a.jpg", **options)
    Image.open(tmp_path / "a.jpg").save(tmp_path / "a.tif")
    assert encode(tmp_path / "a.jpg") == encode(tmp_path / "a.tif") != []


def test_pale_print_beside_black_is_read_or_else_gets_a_warning(tmp_path):
    GREY.save(tmp_path / "even.png")
    page = np.vstack([GREY, GREY, 255 - (255 - np.asarray(GREY)) * 0.45])
    Image.fromarray(page.astype(np.uint8)).save(tmp_path / "faded.png")
    even, faded = (len(run_encode(tmp_path / name).stdout.splitlines()) - 1 for name in ("even.png", "faded.png"))
    assert faded == pytest.approx(3 * even, rel=0.02)
    assert "too pale" not in run_encode(tmp_path / "faded.png").stderr
    page[2 * GREY.height :] = 255 - (255 - np.asarray(GREY)) * 0.33
    Image.fromarray(page.astype(np.uint8)).save(tmp_path / "faded.png")
    assert "too pale" in run_encode(tmp_path / "faded.png").stderr


@pytest.mark.parametrize(
    ("name", "form", "damage"),
    [
        ("g4.tif", (BITS, G4), b"\x00\x80\x00\x80"),
        ("g4-shifted.tif", (BITS, G4), b"\x55"),
        ("g3.tif", (BITS, {"compression": "group3"}), b"\x00\x10\x01"),
        ("jpeg.tif", (GREY, {"compression": "jpeg"}), b"\xff\xd9"),
        ("lzw.tif", (GREY, {"compression": "tiff_lzw"}), b"\xff" * 8),
        ("page.jpg", (GREY.crop((80, 50, 400, 90)), {}), b"\xff\xd9"),
        ("bits.png", (BITS, {}), b"\x55\x55"),
        ("grey.png", (GREY, {}), b"\x55\x55"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_within_a_page_is_not_read_as_paper(name, form, damage, tmp_path):
    save(tmp_path / name, form)
    assert encode(tmp_path / name)
    damaged = bytearray((tmp_path / name).read_bytes())
    middle = len(damaged) // 2
    damaged[middle : middle + len(damage)] = damage
    (tmp_path / name).write_bytes(damaged)
    told = refusal(tmp_path / name)
    assert "damaged" in told and len(told.splitlines()) <= 2


def test_blank_pages_are_no_error(tmp_path):
    Image.new("1", (900, 900), 1).save(tmp_path / "white.png")
    Image.new("1", (900, 900), 0).save(tmp_path / "black.png")
    Image.new("L", (1, 1), 9).save(tmp_path / "dot.png")
    Image.fromarray(np.random.default_rng(0).normal(200, 8, (900, 900)).astype(np.uint8)).save(tmp_path / "grain.pgm")
    assert encode(*tmp_path.iterdir()) == []


def test_pages_of_a_tiff_are_numbered_and_its_thumbnails_left_out(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "book.tif", True) as book:
        for image, kind in (BITS, 2), (BITS, 1), (Image.new("1", (99, 99), 1), 2), (BITS, 2):
            image.save(book, "TIFF", tiffinfo={254: kind})
            book.newFrame()
    rows = encode(tmp_path / "book.tif")
    assert [row["page"] for row in rows] == ["0"] * GLYPHS + ["2"] * GLYPHS
    assert [int(row["glyph"]) for row in rows] == list(range(2 * GLYPHS))

    for last in 2, 3:  # As we count, and as Tesseract does
        (tmp_path / "book.box").write_text(f"a 80 260 110 300 0\nb 80 260 110 300 {last}\n")
        assert [(row["page"], row["label"]) for row in encode(tmp_path / "book.tif")] == [("0", "a"), ("2", "b")]

    (tmp_path / "cut.tif").write_bytes((tmp_path / "book.tif").read_bytes()[: BITS.width * BITS.height // 8 + 500])
    done = run_encode(tmp_path / "cut.tif")
    assert (done.returncode, len(rows_of(done))) == (1, GLYPHS)
    assert "page 2 of 2" in done.stderr and "cut short" in done.stderr


def test_each_bad_file_is_named_and_the_others_are_still_done(tmp_path):
    causes = {"missing.png": "No such file", "empty.png": "empty", "book.pdf": "damaged"}
    (tmp_path / "empty.png").touch()
    (tmp_path / "book.pdf").write_text("%PDF-1.4")
    for name in "cut.png", "cut.jpg", "cut.tif", "cut.pgm", "cut.bmp", "cut.gif", "cut.jp2", "cut.webp":
        GREY.save(tmp_path / name)
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:5000])
        causes[name] = "damaged"
    BITS.save(tmp_path / "good.png")
    done = run_encode(*(tmp_path / name for name in causes), tmp_path / "good.png")
    assert (done.returncode, len(rows_of(done))) == (1, GLYPHS)
    for name, cause in causes.items():
        assert any(name in line and cause in line for line in done.stderr.splitlines()), name


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    BITS.save(tmp_path / "a.png")
    assert "--max-pixels" in refusal(tmp_path / "a.png", "--max-pixels", BITS.width * BITS.height - 1)
    assert encode(tmp_path / "a.png", "--max-pixels", BITS.width * BITS.height)
    png = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 40000, 40000) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    (tmp_path / "a.pgm").write_bytes(b"P5 40000 40000 255\n" + bytes(99))
    (tmp_path / "a.tif").write_bytes(tiff_of(INK, 1, tags={256: 40000, 257: 40000, 259: 4, 278: 40000}))
    for name in "a.png", "a.pgm", "a.tif":
        assert "40000 x 40000 pixels is past the limit" in refusal(tmp_path / name)


def test_the_public_sample_files(test_data):
    formats = test_data / "formats"
    done = run_encode(*(path for kind in ("fonts", "png", "pnm", "tiff") for path in (formats / kind).iterdir()))
    assert done.returncode == 0, done.stderr
    found = {}
    for row in rows_of(done):
        found.setdefault(row.pop("source").rsplit("/", 1)[1], []).append(row)
    assert found["basi0g01.png"] == found["basn0g01.png"]
    assert found["g4-fillorder-test.png"] == found["g4-fillorder-test.tif"]
    assert found["leptonica-minisblack.tif"] == found["leptonica-miniswhite.tif"]
    assert [len(found[f"g4_orientation_{tag}.tif"]) for tag in (1, 3, 6)] == [15] * 3
    assert {row["page"] for row in found["g4-multi.tiff"]} == {"0", "1", "2"}
    assert len(found["spleen-16x32.bdf"]) == len(found["10x20-ISO8859-1.pcf"]) == 94
    assert found["tbwn0g16.png"]
